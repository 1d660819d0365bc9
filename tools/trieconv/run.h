/* The job that most commands are: logs in, one backend's format out. */
#ifndef TRIECONV_RUN_H
#define TRIECONV_RUN_H

#include "command.h"

enum tc_status run_backend(struct request *request, struct tc_error *err);

#endif
