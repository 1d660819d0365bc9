#include "event/time_order.h"

/* At a few gigahertz. */
#define A_MILLISECOND (UINT64_C(1) << 21)
#define MINUTES (UINT64_C(1) << 40)
#define A_YEAR (UINT64_C(1) << 55)

enum tc_time_verdict tc_judge_time(const struct tc_clock *clock, uint64_t now, uint64_t ticks,
                                   const struct tc_event *next) {
    if (ticks > clock->last_ticks || (next != NULL && next->ticks >= now && next->ticks < ticks &&
                                      ticks - next->ticks > MINUTES))
        return TC_TIME_LEAPS;
    if (ticks >= now)
        return TC_TIME_SOUND;
    return now - ticks > now / 2 + MINUTES ? TC_TIME_FALLS : TC_TIME_STEPS_BACK;
}

bool tc_is_long_step_back(uint64_t now, uint64_t ticks) {
    return ticks < now && now - ticks > A_MILLISECOND;
}

bool tc_is_set_back(const struct tc_clock *clock, uint64_t now, uint64_t ticks,
                    const struct tc_event *next) {
    return tc_is_long_step_back(now, ticks) &&
           tc_judge_time(clock, now, ticks, next) == TC_TIME_STEPS_BACK &&
           (next == NULL || (next->ticks >= ticks && next->ticks < now));
}

bool tc_is_plain_step(const struct tc_clock *clock, uint64_t now, uint64_t ticks) {
    return ticks >= now && ticks - now <= MINUTES && ticks <= clock->last_ticks;
}

uint64_t tc_longest_plain_step(const struct tc_clock *clock, uint64_t now) {
    return tc_min((clock->last_ticks - tc_min(now, clock->last_ticks)) / TC_BATCH_EVENTS, MINUTES);
}

void tc_first_times_add(struct tc_first_times *first, const struct tc_event *events, size_t count) {
    for (size_t i = 0; i < count && first->count < TC_FIRST_EVENTS; i++)
        if (events[i].kind != TC_EVENT_ARGUMENT)
            first->ticks[first->count++] = events[i].ticks;
}

static bool is_a_year_apart(uint64_t a, uint64_t b) {
    return tc_max(a, b) - tc_min(a, b) >= A_YEAR;
}

uint64_t tc_first_sound_ticks(const struct tc_first_times *first) {
    const uint64_t *ticks = first->ticks;
    const bool starts_wild = first->count == TC_FIRST_EVENTS &&
                             is_a_year_apart(ticks[0], ticks[1]) &&
                             !is_a_year_apart(ticks[1], ticks[2]);
    return ticks[starts_wild];
}
