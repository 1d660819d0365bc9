/* The steps of rule 7: outline the thread, learn from it, then search. */
#include "unwind/search.h"

enum {
    /* Any snapshot has a few odd calls. Only a pattern that repeats stands in for proof. */
    LEAST_EVIDENCE = 512,
    LEAST_FAILED_TRIES = 8,
    MOST_PILE_RATIO = 8,
};

struct caller {
    uint32_t function, previous;
    bool is_certain, is_skipped;
};

struct study {
    const struct tc_outline *outline;
    bool has_pauses;
    struct caller top;
    TC_VECTOR(struct caller) outer; /* one for each call that is open */
};

/* Learns from the calls whose caller is certain: those before the first skipped frame and, where
 * every cut has a pause, a skipped frame's up to the first pause. */
static enum tc_status study_items(void *context, const struct tc_item *items, size_t count,
                                  bool *enough, struct tc_error *err) {
    struct study *self = context;
    struct caller *top = &self->top;
    *enough = false;
    for (const struct tc_item *item = items; item < items + count; item++) {
        if (item->kind == TC_ITEM_CLOSES) {
            tc_learn_habit(self->outline->habits, item->function, 0, TC_RETURNS);
            *top = self->outer.items[--self->outer.count];
        } else if (item->kind > TC_ITEM_CLOSES) {
            if (self->outer.count == 0)
                *top = (struct caller){.is_certain = true};
        } else {
            top->is_certain &= !top->is_skipped || item->pause < self->outline->long_pause;
            if (top->is_certain)
                tc_learn_habit(self->outline->habits, top->function, top->previous, item->function);
            top->previous = item->function;
            if (item->kind == TC_ITEM_OPENS)
                TC_TRY(TC_PUSH(&self->outer, *top, err));
            const bool is_skipped = item->kind == TC_ITEM_SKIPPED;
            if (is_skipped && !self->has_pauses) /* in the first study only */
                tc_count_skip(self->outline->habits, item->function);
            if (item->kind != TC_ITEM_WHOLE)
                *top =
                    (struct caller){item->function, 0, !is_skipped || self->has_pauses, is_skipped};
        }
    }
    return TC_OK;
}

static enum tc_status study(const struct tc_outline *outline, bool has_pauses,
                            struct tc_error *err) {
    struct study self = {outline, has_pauses, .top.is_certain = true};
    const enum tc_status status = tc_outline_read(outline, study_items, &self, err);
    free(self.outer.items);
    return status;
}

/* Searches to the end. `pile` is as in struct tc_findings. */
static enum tc_status conclude(struct tc_search_plan plan, struct tc_spill *exits, uint64_t *pile,
                               struct tc_error *err) {
    struct tc_findings found;
    plan.exits = exits;
    exits->size = 0;
    TC_TRY(tc_unwind_search(&plan, &found, err));
    *pile = found.pile;
    if (found.unproven_cuts == 0 || found.evidence >= LEAST_EVIDENCE * plan.outline->stretch_count)
        return TC_OK;
    exits->size = 0;
    plan.needs_proof = true;
    return tc_unwind_search(&plan, &found, err);
}

static enum tc_status learn_landings(const struct tc_search_plan *plan, struct tc_error *err) {
    struct tc_findings found;
    TC_TRY(study(plan->outline, true, err));
    TC_TRY(tc_landings_init(plan->landings, err));
    TC_TRY(tc_unwind_search(plan, &found, err));
    tc_landings_learn(plan->landings);
    return TC_OK;
}

/* What the pauses teach goes to a copy of the habits. */
static enum tc_status conclude_by_pauses(struct tc_search_plan plan, struct tc_spill *exits,
                                         uint64_t *pile, struct tc_error *err) {
    struct tc_outline outline = *plan.outline;
    struct tc_landings landings = {0};
    const size_t size = tc_habit_bytes(outline.habits);
    outline.habits.words = malloc(size);
    if (outline.habits.words == NULL)
        return TC_FAIL_NOMEM(err);
    memcpy(outline.habits.words, plan.outline->habits.words, size);
    plan.outline = &outline;
    plan.landings = &landings;
    enum tc_status status = learn_landings(&plan, err);
    if (status == TC_OK)
        status = conclude(plan, exits, pile, err);
    tc_landings_deinit(&landings);
    free(outline.habits.words);
    return status;
}

/* A trial by habits tells whether this thread's cuts come with pauses. Those near a longjmp may be
 * its message's or its handler's, and some jumps have none. What follows such a jump passes for a
 * habit, so frames pile up; then habits decide after all. */
static enum tc_status find_exits(const struct tc_outline *outline, struct tc_spill *exits,
                                 struct tc_error *err) {
    const struct tc_search_plan plan = {.outline = outline};
    struct tc_findings trial;
    uint64_t pile;
    TC_TRY(study(outline, false, err));
    TC_TRY(tc_unwind_search(&plan, &trial, err));

    if (trial.cuts_near_pauses > trial.cuts / 3) {
        TC_TRY(conclude_by_pauses(plan, exits, &pile, err));
        if (trial.failed_tries < LEAST_FAILED_TRIES || pile <= MOST_PILE_RATIO * trial.pile)
            return TC_OK;
    }
    return conclude(plan, exits, &pile, err);
}

enum tc_status tc_unwind_infer(struct tc_part *parts, struct tc_spill *exits,
                               struct tc_error *err) {
    struct tc_outline outline = {0};
    enum tc_status status = tc_outline_draw(&outline, parts, err);
    if (status == TC_OK && outline.has_doubt)
        status = find_exits(&outline, exits, err);
    tc_outline_deinit(&outline);
    return status;
}
