/* Infers a thread's missing exits: build its skeleton, complete the call model, then search. */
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
    const struct tc_skeleton *skeleton;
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
            tc_model_learn(self->skeleton->model, item->function, 0, TC_RETURNS);
            *top = self->outer.items[--self->outer.count];
        } else if (item->kind > TC_ITEM_CLOSES) {
            if (self->outer.count == 0)
                *top = (struct caller){.is_certain = true};
        } else {
            top->is_certain &= !top->is_skipped || item->pause < self->skeleton->long_pause;
            if (top->is_certain)
                tc_model_learn(self->skeleton->model, top->function, top->previous, item->function);
            top->previous = item->function;
            if (item->kind == TC_ITEM_OPENS)
                TC_TRY(TC_PUSH(&self->outer, *top, err));
            const bool is_skipped = item->kind == TC_ITEM_SKIPPED;
            if (is_skipped && !self->has_pauses) /* in the first study only */
                tc_count_skip(self->skeleton->model, item->function);
            if (item->kind != TC_ITEM_WHOLE)
                *top =
                    (struct caller){item->function, 0, !is_skipped || self->has_pauses, is_skipped};
        }
    }
    return TC_OK;
}

static enum tc_status study(const struct tc_skeleton *skeleton, bool has_pauses,
                            struct tc_error *err) {
    struct study self = {skeleton, has_pauses, .top.is_certain = true};
    const enum tc_status status = tc_skeleton_read(skeleton, study_items, &self, err);
    free(self.outer.items);
    return status;
}

/* Searches to the end; then again, with proven cuts only, if the others lack evidence. */
static enum tc_status conclude(struct tc_search_plan plan, struct tc_spill *exits, uint64_t *pile,
                               struct tc_error *err) {
    struct tc_findings found;
    plan.exits = exits;
    exits->size = 0;
    TC_TRY(tc_unwind_search(&plan, &found, err));
    *pile = found.pile;
    if (found.unproven_cuts == 0 || found.evidence >= LEAST_EVIDENCE * plan.skeleton->stretch_count)
        return TC_OK;
    exits->size = 0;
    plan.needs_proof = true;
    return tc_unwind_search(&plan, &found, err);
}

static enum tc_status learn_landings(const struct tc_search_plan *plan, struct tc_error *err) {
    struct tc_findings found;
    TC_TRY(study(plan->skeleton, true, err));
    TC_TRY(tc_landings_init(plan->landings, err));
    TC_TRY(tc_unwind_search(plan, &found, err));
    tc_landings_learn(plan->landings);
    return TC_OK;
}

/* Learns into a copy of the call model, since the caller may yet reject this result. */
static enum tc_status conclude_by_pauses(struct tc_search_plan plan, struct tc_spill *exits,
                                         uint64_t *pile, struct tc_error *err) {
    struct tc_skeleton skeleton = *plan.skeleton;
    struct tc_landings landings = {0};
    const size_t size = tc_model_bytes(skeleton.model);
    skeleton.model.words = malloc(size);
    if (skeleton.model.words == NULL)
        return TC_FAIL_NOMEM(err);
    memcpy(skeleton.model.words, plan.skeleton->model.words, size);
    plan.skeleton = &skeleton;
    plan.landings = &landings;
    enum tc_status status = learn_landings(&plan, err);
    if (status == TC_OK)
        status = conclude(plan, exits, pile, err);
    tc_landings_deinit(&landings);
    free(skeleton.model.words);
    return status;
}

/* A trial with the call model alone tells whether this thread's cuts come with pauses, as throws
 * do. A longjmp may pause too, to print a message, but calls after one that does not are then
 * learned under the wrong caller. If frames pile up that way, the model alone decides. */
static enum tc_status find_exits(const struct tc_skeleton *skeleton, struct tc_spill *exits,
                                 struct tc_error *err) {
    const struct tc_search_plan plan = {.skeleton = skeleton};
    struct tc_findings trial;
    uint64_t pile;
    TC_TRY(study(skeleton, false, err));
    TC_TRY(tc_unwind_search(&plan, &trial, err));

    if (trial.cuts_near_pauses > trial.cuts / 3) {
        TC_TRY(conclude_by_pauses(plan, exits, &pile, err));
        if (trial.failed_tries < LEAST_FAILED_TRIES || pile <= MOST_PILE_RATIO * trial.pile)
            return TC_OK;
    }
    return conclude(plan, exits, &pile, err);
}

enum tc_status tc_unwind_infer(const struct tc_divided_thread *thread, struct tc_spill *exits,
                               struct tc_error *err) {
    struct tc_skeleton skeleton = {0};
    enum tc_status status = tc_skeleton_draw(&skeleton, thread, err);
    if (status == TC_OK && skeleton.has_doubt)
        status = find_exits(&skeleton, exits, err);
    tc_skeleton_deinit(&skeleton);
    return status;
}
