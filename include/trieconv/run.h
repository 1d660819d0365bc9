/* Runs an instrumented program and writes a packed log of its calls. */
#ifndef TRIECONV_PUBLIC_RUN_H
#define TRIECONV_PUBLIC_RUN_H

#include <stdbool.h>
#include <trieconv/output.h>

/* Zero is the default of every field after the first two. */
struct tc_record_options {
    char *const *argv;           /* ends with NULL; argv[0] is looked for on PATH */
    const char *preload_library; /* the path of libtrieconv-record.so */
    uint64_t granularity_ns;     /* timelines leave out shorter calls; totals count them */
    bool ends_with_program;      /* even if recorded descendants run on */
    /* Called once, if the program has ended and recording goes on for that many processes. */
    void (*on_waiting)(void *context, uint64_t processes);
    void *context;
    TC_ROOM_TO_GROW(24);
};

struct tc_record_result {
    int wait_status;    /* as waitpid gives it */
    char notice[1024];  /* why the log is empty or incomplete, or "" */
    bool is_empty;      /* the log has no events */
    bool stopped_early; /* the log ends before the program did, as when the disk is full */
    TC_ROOM_TO_GROW(8);
};

/* Returns when the program and its recorded descendants have ended, or the program has and this
 * process gets an interrupt. Until then it forwards this process's signals, so only one
 * call may run at a time. `out` is the caller's to finish. */
TC_API enum tc_status tc_record(const struct tc_record_options *options, struct tc_output *out,
                                struct tc_record_result *result, struct tc_error *err);

#endif
