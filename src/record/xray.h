/* Records a program built with -fxray-instrument. XRay's own runtime writes a basic-mode log, which
 * is packed when the program has ended. */
#ifndef TC_RECORD_XRAY_H
#define TC_RECORD_XRAY_H

#include "base/common.h"

#include <trieconv/run.h>

/* False too for a file that cannot be read. */
bool tc_is_xray_program(const char *path);

/* As tc_record, which has found `program_path`, checked the recorder and zeroed `result`. */
enum tc_status tc_record_xray(const struct tc_record_options *options, const char *program_path,
                              struct tc_output *out, struct tc_record_result *result,
                              struct tc_error *err);

#endif
