/* Runs an instrumented program and writes a packed log of its calls. */
#ifndef TRIECONV_PUBLIC_RUN_H
#define TRIECONV_PUBLIC_RUN_H

#include <trieconv/output.h>

struct tc_record_options {
    char *const *argv;           /* ends with NULL; argv[0] is looked for on PATH */
    const char *preload_library; /* the path of libtrieconv-record.so */
    uint64_t granularity_ns;     /* timelines leave out shorter calls; totals count them */
};

struct tc_record_result {
    int wait_status;   /* as waitpid gives it */
    char notice[1024]; /* why the log is empty or incomplete, or "" */
};

/* Returns when the program has ended. Until then it forwards this process's signals, so only one
 * call may run at a time. `out` is the caller's to finish. */
TC_API enum tc_status tc_record(const struct tc_record_options *options, struct tc_output *out,
                                struct tc_record_result *result, struct tc_error *err);

#endif
