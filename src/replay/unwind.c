/* The steps of rule 7: outline the thread, learn from it, then search. */
#include "replay/unwind_search.h"

/* Any snapshot has a few odd calls. Only a pattern that repeats stands in for proof. */
enum { LEAST_EVIDENCE = 512 };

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

/* A trial tells whether this thread's cuts come with pauses. If so, a second takes samples. */
static enum tc_status prepare(struct tc_search_plan *plan, struct tc_landings *landings,
                              struct tc_error *err) {
    struct tc_findings found;
    TC_TRY(study(plan->outline, false, err));
    TC_TRY(tc_unwind_search(plan, &found, err));
    if (found.cuts_near_pauses <= found.cuts / 3)
        return TC_OK;
    TC_TRY(study(plan->outline, true, err));
    TC_TRY(tc_landings_init(landings, err));
    plan->landings = landings;
    TC_TRY(tc_unwind_search(plan, &found, err));
    tc_landings_learn(landings);
    return TC_OK;
}

static enum tc_status conclude(struct tc_search_plan *plan, struct tc_error *err) {
    struct tc_findings found;
    TC_TRY(tc_unwind_search(plan, &found, err));
    if (found.unproven_cuts == 0 || found.evidence >= LEAST_EVIDENCE * plan->outline->stretch_count)
        return TC_OK;
    plan->exits->size = 0;
    plan->needs_proof = true;
    return tc_unwind_search(plan, &found, err);
}

enum tc_status tc_unwind_infer(struct tc_part *parts, struct tc_tape *exits, struct tc_error *err) {
    struct tc_outline outline = {0};
    struct tc_landings landings = {0};
    struct tc_search_plan plan = {.outline = &outline};
    enum tc_status status = tc_outline_draw(&outline, parts, err);
    if (status == TC_OK && outline.has_doubt)
        status = prepare(&plan, &landings, err);
    plan.exits = exits;
    if (status == TC_OK && outline.has_doubt)
        status = conclude(&plan, err);
    tc_landings_deinit(&landings);
    tc_outline_deinit(&outline);
    return status;
}
