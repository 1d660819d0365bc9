/* Infers a thread's missing exits: draw its skeleton, complete the call model, then search. */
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

enum tc_status tc_unwind_infer(const struct tc_divided_thread *thread, struct tc_spill *exits,
                               struct tc_error *err) {
    struct tc_skeleton skeleton = {0};
    enum tc_status status = tc_skeleton_draw(&skeleton, thread, err);
    if (status == TC_OK && skeleton.has_doubt)
        status = study(&skeleton, err);
    if (status == TC_OK && skeleton.has_doubt)
        status = tc_unwind_search(&skeleton, thread->facts, exits, err);
    tc_skeleton_deinit(&skeleton);
    return status;
}
