/* Infers a thread's missing exits: draw its skeleton, complete the call model, then search. */
#include "event/reader.h"
#include "unwind/search.h"

struct caller {
    uint32_t function;
    bool is_certain;
};

struct study {
    struct tc_call_model *model;
    struct caller top;
    TC_VECTOR(struct caller) outer; /* one for each call that is open */
};

/* Learns from a frame's calls up to the first that may be skipped. */
static enum tc_status study_items(void *context, const struct tc_item *items, size_t count,
                                  struct tc_error *err) {
    struct study *self = context;
    struct caller *top = &self->top;
    for (const struct tc_item *item = items; item < items + count; item++) {
        if (item->kind == TC_ITEM_CLOSES) {
            *top = self->outer.items[--self->outer.count];
        } else if (item->kind >= TC_ITEM_STRAY && self->outer.count == 0) {
            *top = (struct caller){.is_certain = true};
        } else if (!tc_item_is_exit(item)) {
            if (item->kind == TC_ITEM_ENTERS)
                tc_model_learn(self->model, item->function,
                               tc_ever_calls(self->model, item->function, TC_SKIPPED)
                                   ? TC_SKIPPED_AGAIN
                                   : TC_SKIPPED);
            if (top->is_certain)
                tc_model_learn(self->model, top->function, item->function);
            if (item->kind == TC_ITEM_OPENS)
                TC_TRY(TC_PUSH(&self->outer, *top, err));
            if (item->kind != TC_ITEM_WHOLE)
                *top = (struct caller){item->function, item->kind == TC_ITEM_OPENS};
        }
    }
    return TC_OK;
}

static enum tc_status study(const struct tc_skeleton *skeleton, struct tc_error *err) {
    struct study self = {skeleton->model, .top.is_certain = true};
    const enum tc_status status = tc_skeleton_read(skeleton, study_items, &self, err);
    free(self.outer.items);
    return status;
}

/* Stored exits go by the number of each event, so they hold only if nothing was lost. */
static enum tc_status take_stored(const struct tc_divided_thread *thread, uint64_t event_count,
                                  struct tc_spill *exits, bool *are_whole, struct tc_error *err) {
    const struct tc_stored_exits *stored = &thread->events->exits;
    *are_whole =
        event_count > 0 && stored->event_count == event_count && stored->count <= event_count;
    if (*are_whole)
        TC_TRY(thread->log->reader->read_exits(thread->log, stored, exits, err));
    *are_whole &= exits->size / sizeof(struct tc_missing_exit) == stored->count;
    exits->size = *are_whole ? exits->size : 0;
    return TC_OK;
}

static enum tc_status infer(const struct tc_divided_thread *thread, struct tc_skeleton *skeleton,
                            struct tc_spill *exits, struct tc_inference *inference,
                            struct tc_error *err) {
    bool is_stored;
    TC_TRY(tc_skeleton_draw(skeleton, thread, err));
    TC_TRY(take_stored(thread, skeleton->event_count, exits, &is_stored, err));
    if (is_stored || thread->facts != NULL)
        inference->events_judged_by_code = skeleton->event_count;
    else
        inference->piled_frames = skeleton->piled_frames;
    if (is_stored || !skeleton->has_doubt)
        return TC_OK;
    TC_TRY(study(skeleton, err));
    return tc_unwind_search(skeleton, thread, exits, err);
}

enum tc_status tc_unwind_infer(const struct tc_divided_thread *thread, struct tc_spill *exits,
                               struct tc_inference *inference, struct tc_error *err) {
    struct tc_skeleton skeleton = {0};
    const enum tc_status status = infer(thread, &skeleton, exits, inference, err);
    tc_skeleton_deinit(&skeleton);
    return status;
}
