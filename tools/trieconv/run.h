/* The jobs that commands are: logs in, and each result out in its backend's format. */
#ifndef TRIECONV_RUN_H
#define TRIECONV_RUN_H

#include "command.h"

/* The operands are logs, or standard input if there are none. */
enum tc_status run_backend(struct request *request, struct tc_error *err);
enum tc_status run_without_logs(struct request *request, struct tc_error *err);
/* The operands are a baseline and the log to compare with it. */
enum tc_status run_comparison(struct request *request, struct tc_error *err);

#endif
