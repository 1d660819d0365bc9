/* The recorded threads that have not ended, and their processes. All zero is empty. */
#ifndef TC_RECORD_FOLLOW_ROSTER_H
#define TC_RECORD_FOLLOW_ROSTER_H

#include "record/follow/follower.h"

struct tc_recorded_process {
    uint64_t identity; /* first, as the tree's key */
    size_t thread_count;
    uint64_t ending_ticks; /* as one of its threads has it */
    bool has_fibres;       /* so its threads are followed together, in order of time */
    struct tc_fibres fibres;
};

struct tc_recorded_thread {
    struct tc_follower follower;
    struct tc_recorded_process *process;
    /* After an exec, or when a tid is used again, the earlier thread's events must go first. */
    struct tc_recorded_thread *successor;
    uint64_t seen_ticks; /* when it was last known to be alive, or 0 */
    bool has_predecessor;
    bool has_ended;
    bool is_new; /* to its process's fibres */
};

struct tc_roster {
    TC_VECTOR(struct tc_recorded_thread *) threads; /* oldest first */
    void *latest_by_id, *processes;                 /* trees of tsearch */
};

void tc_roster_deinit(struct tc_roster *roster);

/* Takes in the threads that have opened a stream, and names them to the packer. */
enum tc_status tc_roster_add_new(struct tc_roster *roster, struct tc_segments *segments,
                                 struct tc_packer *packer, struct tc_error *err);
/* Asks the kernel which threads have ended. */
void tc_roster_check_lives(struct tc_roster *roster);
/* Whether it has ended, and its notes are all taken. */
bool tc_thread_is_done(struct tc_recorded_thread *thread);
/* Drops those that are, or with `all` every thread. */
enum tc_status tc_roster_drop(struct tc_roster *roster, bool all, struct tc_lane_writer writer,
                              struct tc_error *err);

#endif
