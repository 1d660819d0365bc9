/* The one judge of timestamps. A thread's time never goes back: a small step back (a signal,
 * another core) is raised to it. A *wild* time is damage. It must not move the thread's time, or it
 * would swallow all later calls:
 *
 *     ticks      100   90           9000000000000   120
 *     verdict    sound steps back   leaps           sound
 *     time       100   100          100             120
 *
 * A long step back that the next event bears out means that the clock was *set back*. See
 * replay/set_back.h.
 */
#ifndef TC_EVENT_TIME_ORDER_H
#define TC_EVENT_TIME_ORDER_H

#include "event/clock.h"
#include "event/event.h"

enum tc_time_verdict {
    TC_TIME_SOUND,
    TC_TIME_STEPS_BACK,
    TC_TIME_LEAPS, /* wild: minutes ahead of the next event, or past all that the clock converts */
    TC_TIME_FALLS, /* wild: far behind the thread's time */
};

/* `now` is the thread's time. `next` is the event after this one, or NULL if that is not known. */
enum tc_time_verdict tc_judge_time(const struct tc_clock *clock, uint64_t now, uint64_t ticks,
                                   const struct tc_event *next);

/* Whether it is further back than the counters of two cores differ. */
bool tc_is_long_step_back(uint64_t now, uint64_t ticks);
bool tc_is_set_back(const struct tc_clock *clock, uint64_t now, uint64_t ticks,
                    const struct tc_event *next);

/* Whether the time is sound whatever follows it. */
bool tc_is_plain_step(const struct tc_clock *clock, uint64_t now, uint64_t ticks);
/* A bound under which a whole batch of steps from `now` are plain, so that a loop needs one test.
 */
uint64_t tc_longest_plain_step(const struct tc_clock *clock, uint64_t now);

enum { TC_FIRST_EVENTS = 3 };

/* A thread's first event has no `now` to go by, so it is judged by the next two. All zero is empty.
 */
struct tc_first_times {
    uint64_t ticks[TC_FIRST_EVENTS];
    size_t count;
};

void tc_first_times_add(struct tc_first_times *first, const struct tc_event *events, size_t count);
/* When the thread begins. */
uint64_t tc_first_sound_ticks(const struct tc_first_times *first);

#endif
