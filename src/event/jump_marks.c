#include "event/jump_marks.h"

enum tc_status tc_jump_marker_create(tc_judge_jump_fn *judge, void *context, bool takes_plain_exits,
                                     struct tc_jump_marker **marker, struct tc_error *err) {
    struct tc_jump_marker *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->judge = judge;
    self->context = context;
    self->takes_plain_exits = takes_plain_exits;
    *marker = self;
    return TC_OK;
}

/* The newest verdict comes first. A race may lose one, which is then asked for again. */
static enum tc_status ask(struct tc_jump_marker *self, const struct tc_event *exit, uint32_t callee,
                          enum tc_jump *jump, struct tc_error *err) {
    TC_TRY(self->judge(self->context, exit, callee, jump, err));
    uint64_t verdict;
    _Atomic uint64_t *bucket = tc_verdict_bucket(self, exit, callee, &verdict);
    verdict += *jump;
    for (size_t i = 0; i < TC_BUCKET_VERDICTS; i++)
        verdict = atomic_exchange_explicit(&bucket[i], verdict, memory_order_relaxed);
    return TC_OK;
}

static enum tc_status mark(struct tc_jump_marker *self, struct tc_event *exit,
                           const struct tc_event *next, struct tc_error *err) {
    const bool enters = next != NULL && (next->kind == TC_EVENT_ENTER ||
                                         next->kind == TC_EVENT_ENTER_WITH_ARGUMENTS);
    enum tc_jump jump = enters ? tc_known_jump(self, exit, next->function) : TC_JUMP_NONE;
    if (jump == TC_JUMP_KINDS)
        TC_TRY(ask(self, exit, next->function, &jump, err));
    exit->jump = (uint8_t)jump;
    return TC_OK;
}

enum tc_status tc_mark_jumps(struct tc_jump_marker *marker, struct tc_event *events, size_t count,
                             const struct tc_event *sequel, struct tc_error *err) {
    for (size_t i = 0; i < count; i++)
        if (TC_UNLIKELY(tc_may_jump(marker, &events[i])))
            TC_TRY(mark(marker, &events[i], i + 1 < count ? &events[i + 1] : sequel, err));
    return TC_OK;
}
