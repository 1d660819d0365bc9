/* The process's link to the collector. */
#ifndef TC_RECORD_RUNTIME_SESSION_H
#define TC_RECORD_RUNTIME_SESSION_H

#include "record/protocol/shared.h"

/* Globals of the recorder are reached without a table, which the loader may not have filled. */
#define TC_HIDDEN __attribute__((visibility("hidden")))

struct tc_session {
    struct tc_shared *shared; /* NULL outside `trieconv record` */
    int segment;
    struct tc_page *_Atomic pages; /* NULL until the process has something to record */
    char program[TC_PATH_BYTES];   /* its first argument, which servers overwrite */
};

extern TC_HIDDEN struct tc_session tc_session;

/* False outside `trieconv record`. */
bool tc_session_open(const char *program, char *const *environment, uint64_t *ticket);
/* From here on, the recording lasts as long as this process and its forks. */
bool tc_session_attach_pages(void);

void tc_session_wake_collector(void);
/* Gives the collector a moment, or until `word` is no longer `value`. False if the collector has
 * stopped, or died. */
bool tc_session_wait(const _Atomic uint32_t *word, uint32_t value);

#endif
