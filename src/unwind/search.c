/* A beam search. Each call is made by the innermost frame, or by an outer one after a cut. Several
 * hypotheses (series of such choices) are kept, so later calls decide between earlier cuts. */
#include "unwind/search.h"

#include "unwind/evidence.h"

enum {
    BEAM_WIDTH = 12,
    CLEAR_LEAD = 30,
    HOPELESS = 110,     /* a hypothesis that costs this much more than the best is dropped */
    SETTLE_ITEMS = 512, /* after so many a clear lead wins, and after twice as many any lead */
    /* A trial ends after this many calls in doubt; a sampling one, at either of the next two. */
    TRIAL_ITEMS = 1 << 12,
    SAMPLED_ITEMS = 1 << 18,
    SAMPLED_SUSPECTS = 1 << 15,
    /* A cut this close to a pause is near it. The model tends to cut early, before the throw. */
    NEAR_ITEMS_BEFORE = 4,
    NEAR_ITEMS_AFTER = 16,
    NONE = 0, /* hypotheses share frames and cuts, and refer to them by index + 1 */
};

/* Ends `top` and its callers deeper than `depth`, just before `item`. */
struct cut {
    struct tc_item item;
    uint32_t top, depth;
    uint32_t earlier;
    bool is_near_pause;
};

struct hypothesis {
    uint32_t top, last_cut;
    uint32_t cost;
};

/* A candidate for a hypothesis's next step: `caller` makes the call. */
struct choice {
    struct hypothesis next; /* with the new cost */
    uint32_t caller;
    uint64_t place; /* the caller's depth and function */
};

struct search {
    struct tc_search_plan plan;
    struct tc_judge judge;
    struct tc_findings findings;
    TC_VECTOR(struct tc_search_frame) frames, spare;
    TC_VECTOR(struct cut) cuts;
    TC_VECTOR(struct tc_missing_exit) exits; /* not yet on the spill buffer */
    struct hypothesis beam[BEAM_WIDTH];
    struct choice choices[BEAM_WIDTH]; /* cheapest first */
    size_t beam_size, choice_count;
    size_t unsettled_items, doubtful_items;
    bool is_near_pause;                       /* the current item */
    TC_VECTOR(struct tc_search_frame) thrown; /* the stack of the throw that is being sampled */
    bool has_new_frames; /* some skipped frame was entered since `thrown` was taken */
};

static struct tc_search_frame *frame_at(const struct search *self, uint32_t number) {
    return &self->frames.items[number - 1];
}

/* Adds a choice to the beam, keeping only the cheaper of two with the same `place`. Ties go to the
 * later, which is the outer frame: handlers tend to be far from the throw. */
static void offer(struct search *self, struct hypothesis hypothesis, uint32_t caller) {
    if (self->choice_count > 0 && hypothesis.cost > self->choices[0].next.cost + HOPELESS)
        return;
    const struct tc_search_frame *frame = frame_at(self, caller);
    const struct choice choice = {hypothesis, caller,
                                  (uint64_t)frame->depth << 32 | frame->function};
    size_t at = 0;
    while (at < self->choice_count && self->choices[at].place != choice.place)
        at++;
    if (at == self->choice_count && at < BEAM_WIDTH)
        self->choice_count++;
    else if (self->choices[at -= at == BEAM_WIDTH].next.cost < hypothesis.cost)
        return;
    for (; at > 0 && self->choices[at - 1].next.cost >= hypothesis.cost; at--)
        self->choices[at] = self->choices[at - 1];
    self->choices[at] = choice;
}

static struct hypothesis costlier(struct hypothesis hypothesis, uint64_t cost) {
    hypothesis.cost += (uint32_t)cost;
    return hypothesis;
}

static void offer_callers(struct search *self, struct hypothesis hypothesis,
                          const struct tc_item *item) {
    const struct tc_judge *judge = &self->judge;
    const struct tc_search_frame *top = frame_at(self, hypothesis.top);
    const uint32_t calling = tc_call_cost(judge, top, item->function);
    const struct hypothesis staying = costlier(hypothesis, tc_survival_cost(judge, top, item));
    if (calling == 0 && !tc_is_pause(judge, item)) {
        offer(self, staying, hypothesis.top);
        return;
    }
    struct tc_landing_costs costs = tc_unwinding_costs(judge, top, item);
    offer(self, costlier(staying, tc_min(calling + tc_idle_cost(judge, item), costs.landing)),
          hypothesis.top);
    if (!top->is_proven && self->plan.needs_proof)
        return;
    hypothesis.cost += tc_cut_cost(judge, top, item);
    for (const struct tc_search_frame *frame = top;
         frame->depth > top->floor && top->depth - frame->depth < TC_CUT_REACH;) {
        hypothesis.cost += costs.passing + tc_ending_cost(frame);
        if (hypothesis.cost > self->choices[0].next.cost + HOPELESS)
            break;
        const uint32_t number = frame->caller;
        frame = frame_at(self, number);
        costs = tc_unwinding_costs(judge, frame, item);
        offer(self, costlier(hypothesis, costs.landing + tc_survival_cost(judge, frame, item)),
              number);
    }
}

/* Skipped frames that are still open above the one that exits end in one last cut. */
static void offer_return(struct search *self, struct hypothesis hypothesis,
                         const struct tc_item *item) {
    const struct tc_search_frame *frame = frame_at(self, hypothesis.top);
    hypothesis.cost += frame->depth > frame->floor ? tc_cut_cost(&self->judge, frame, item)
                                                   : tc_idle_cost(&self->judge, item);
    for (; frame->depth > frame->floor; frame = frame_at(self, frame->caller))
        hypothesis.cost += tc_unwinding_costs(&self->judge, frame, item).passing;
    offer(self, hypothesis, frame->caller);
}

static enum tc_status add_cut(struct search *self, struct hypothesis *into,
                              const struct tc_item *item, uint32_t depth, struct tc_error *err) {
    if (frame_at(self, into->top)->depth == depth)
        return TC_OK;
    TC_TRY(TC_PUSH(&self->cuts,
                   ((struct cut){*item, into->top, depth, into->last_cut, self->is_near_pause}),
                   err));
    into->last_cut = (uint32_t)self->cuts.count;
    return TC_OK;
}

static bool seems_steady(struct tc_call_model model, const struct tc_search_frame *caller,
                         const struct tc_item *entry) {
    return (caller->depth == 0 || caller->is_steady) &&
           !tc_ever_calls(model, entry->function, TC_RETURNS) &&
           !tc_is_often_skipped(model, entry->function);
}

/* Changes the caller's frame in place. There must be room for one more. Returns the new top. */
static uint32_t add_call(struct search *self, uint32_t caller_number, const struct tc_item *item) {
    struct tc_search_frame *caller = frame_at(self, caller_number);
    caller->before = caller->previous;
    caller->previous = item->function;
    caller->callees |= tc_callee_bit(item->function);
    caller->has_landed = item->kind == TC_ITEM_WHOLE && (caller->in_call || caller->has_landed);
    caller->in_call = item->kind == TC_ITEM_SKIPPED;
    const bool follows_success = (caller->successes & tc_callee_bit(item->function)) != 0;
    caller->successes = caller->in_call ? 0 : caller->successes | tc_callee_bit(item->function);

    if (item->kind == TC_ITEM_WHOLE)
        return caller_number;
    const bool is_proven = item->kind == TC_ITEM_OPENS || caller->floor != 0 ||
                           item->event < self->plan.skeleton->proven_events;
    self->frames.items[self->frames.count++] = (struct tc_search_frame){
        .function = item->function,
        .caller = caller_number,
        .follows_success = follows_success,
        .is_proven = is_proven,
        .is_steady = !is_proven && seems_steady(self->judge.model, caller, item),
        .depth = caller->depth + 1,
        .floor = item->kind == TC_ITEM_OPENS ? caller->depth + 1 : caller->floor};
    return (uint32_t)self->frames.count;
}

static uint32_t copy_frame(struct search *self, uint32_t number) {
    self->frames.items[self->frames.count++] = *frame_at(self, number);
    return (uint32_t)self->frames.count;
}

/* The fast path: there is one hypothesis, and the item leaves it no choice. */
static bool try_plain_step(struct search *self, const struct tc_item *item) {
    struct hypothesis *only = self->beam;
    const struct tc_search_frame *top = frame_at(self, only->top);
    if (self->beam_size > 1)
        return false;
    if (top->depth > top->floor &&
        (item->kind == TC_ITEM_CLOSES || tc_is_pause(&self->judge, item) ||
         tc_call_cost(&self->judge, top, item->function) > 0))
        return false;
    only->top = item->kind == TC_ITEM_CLOSES ? top->caller : add_call(self, only->top, item);
    return true;
}

static enum tc_status advance_beam(struct search *self, const struct tc_item *item,
                                   struct tc_error *err) {
    const bool is_exit = item->kind == TC_ITEM_CLOSES;
    TC_TRY(TC_RESERVE(&self->frames, 2 * (size_t)BEAM_WIDTH, err));
    if (try_plain_step(self, item))
        return TC_OK;
    self->choice_count = 0;
    for (size_t i = 0; i < self->beam_size; i++)
        (is_exit ? offer_return : offer_callers)(self, self->beam[i], item);
    const uint32_t best = self->choices[0].next.cost;
    self->beam_size = 0;

    for (const struct choice *choice = self->choices;
         choice < self->choices + self->choice_count && choice->next.cost <= best + HOPELESS;
         choice++) {
        struct hypothesis next = choice->next;
        TC_TRY(add_cut(self, &next, item, frame_at(self, choice->caller)->depth + is_exit, err));
        next.top =
            is_exit ? choice->caller : add_call(self, copy_frame(self, choice->caller), item);
        next.cost -= best;
        self->beam[self->beam_size++] = next;
    }
    return TC_OK;
}

static enum tc_status make_cut(struct search *self, const struct cut *cut, struct tc_error *err) {
    const struct tc_search_frame *frame = frame_at(self, cut->top);
    const bool is_inferred = cut->item.kind != TC_ITEM_CLOSES;
    self->findings.cuts += is_inferred;
    self->findings.cuts_near_pauses += is_inferred && cut->is_near_pause;
    self->findings.unproven_cuts += !frame->is_proven;
    if (self->plan.exits != NULL ? frame->floor == 0 : self->plan.landings == NULL) {
        const struct tc_evidence evidence =
            tc_weigh_cut(&self->judge, self->frames.items, frame, cut->depth, &cut->item);
        self->findings.failed_tries += evidence.ends_failed_try;
        self->findings.evidence += evidence.weight;
    }
    for (; self->plan.exits != NULL && frame->depth > cut->depth;
         frame = frame_at(self, frame->caller)) {
        const struct tc_missing_exit exit = {cut->item.event, frame->function,
                                             is_inferred ? TC_EVENT_UNWOUND_EXIT
                                                         : TC_EVENT_SKIPPED_EXIT};
        TC_TRY(TC_PUSH(&self->exits, exit, err));
    }
    return TC_OK;
}

/* Drops the frames that the one remaining hypothesis does not use. */
static enum tc_status compact_frames(struct search *self, struct tc_error *err) {
    const uint32_t depth = frame_at(self, self->beam[0].top)->depth;
    if (self->frames.count < 2 * (size_t)depth + SETTLE_ITEMS)
        return TC_OK;
    TC_TRY(TC_RESERVE(&self->spare, (size_t)depth + 1, err));
    for (uint32_t number = self->beam[0].top; number != NONE;
         number = frame_at(self, number)->caller) {
        struct tc_search_frame frame = *frame_at(self, number);
        frame.caller = frame.depth;
        self->spare.items[frame.depth] = frame;
    }
    self->frames.count = self->beam[0].top = depth + 1;
    memcpy(self->frames.items, self->spare.items, self->frames.count * sizeof *self->frames.items);
    return TC_OK;
}

/* Makes the cuts of the cheapest hypothesis final, and drops the other hypotheses. */
static enum tc_status settle(struct search *self, struct tc_error *err) {
    uint32_t later = NONE;
    for (uint32_t number = self->beam[0].last_cut; number != NONE;) { /* reverses the chain */
        struct cut *cut = &self->cuts.items[number - 1];
        const uint32_t earlier = cut->earlier;
        cut->earlier = later;
        later = number;
        number = earlier;
    }
    for (; later != NONE; later = self->cuts.items[later - 1].earlier)
        TC_TRY(make_cut(self, &self->cuts.items[later - 1], err));
    self->cuts.count = self->unsettled_items = 0;
    self->beam[0].last_cut = NONE;
    self->beam_size = 1;
    return compact_frames(self, err);
}

static enum tc_status start_afresh(struct search *self, struct tc_error *err) {
    TC_TRY(settle(self, err));
    self->frames.items[0] = (struct tc_search_frame){0};
    self->frames.count = self->beam[0].top = 1;
    return TC_OK;
}

/* An exit with no entry belongs to a frame older than the log, so every open frame has ended. */
static enum tc_status take_stray(struct search *self, const struct tc_item *item,
                                 struct tc_error *err) {
    if (frame_at(self, self->beam[0].top)->floor != 0)
        return TC_OK;
    TC_TRY(add_cut(self, self->beam, item, 0, err));
    return start_afresh(self, err);
}

static bool is_sampling(const struct search *self) {
    return self->plan.landings != NULL && !self->plan.landings->has_learned;
}

/* Adds a throw to the landings. The first pause after a skipped frame's entry is taken for it. */
static enum tc_status sample(struct search *self, const struct tc_item *item,
                             struct tc_error *err) {
    const struct tc_search_frame *top = frame_at(self, self->beam[0].top);
    const bool is_call = item->kind <= TC_ITEM_OPENS;
    if (!tc_is_pause(&self->judge, item) ||
        (is_call && tc_call_cost(&self->judge, top, item->function) == 0))
        return TC_OK;
    if (self->has_new_frames) {
        self->has_new_frames = false;
        self->thrown.count = 0;
        for (const struct tc_search_frame *frame = top;; frame = frame_at(self, frame->caller)) {
            TC_TRY(TC_PUSH(&self->thrown, *frame, err));
            TC_TRY(tc_landings_add_site(self->plan.landings, tc_site_of(frame), err));
            if (frame->depth == frame->floor || self->thrown.count > TC_CUT_REACH)
                break;
        }
    }
    for (size_t i = 0; is_call && i < self->thrown.count; i++) {
        const struct tc_search_frame *frame = &self->thrown.items[i];
        TC_TRY(tc_landings_add_suspect(self->plan.landings, tc_site_of(frame), item->function,
                                       tc_prior_cost(&self->judge, frame, item->function),
                                       i + 1 == self->thrown.count, err));
    }
    return TC_OK;
}

static bool is_due_to_settle(const struct search *self) {
    return self->unsettled_items >= SETTLE_ITEMS &&
           (self->beam_size == 1 || self->beam[1].cost >= CLEAR_LEAD ||
            self->unsettled_items >= 2 * (size_t)SETTLE_ITEMS);
}

static enum tc_status take_item(struct search *self, const struct tc_item *item,
                                struct tc_error *err) {
    if (item->kind == TC_ITEM_BREAK)
        return start_afresh(self, err);
    if (item->kind == TC_ITEM_STRAY)
        return take_stray(self, item, err);
    if (is_sampling(self)) {
        TC_TRY(sample(self, item, err));
        self->has_new_frames |= item->kind == TC_ITEM_SKIPPED;
        if (item->kind >= TC_ITEM_OPENS)
            self->thrown.count = 0;
    }
    const struct tc_search_frame *top = frame_at(self, self->beam[0].top);
    self->doubtful_items += top->depth > top->floor;
    self->unsettled_items++;
    if (self->doubtful_items <= TRIAL_ITEMS)
        self->findings.pile += top->depth - top->floor;
    TC_TRY(advance_beam(self, item, err));
    return is_due_to_settle(self) ? settle(self, err) : TC_OK;
}

static enum tc_status take_items(void *context, const struct tc_item *items, size_t count,
                                 bool *enough, struct tc_error *err) {
    struct search *self = context;
    for (size_t i = 0, pause = 0; i < count; i++) {
        while (pause < count &&
               (pause + NEAR_ITEMS_BEFORE < i || !tc_is_pause(&self->judge, &items[pause])))
            pause++;
        self->is_near_pause = pause < count && pause <= i + NEAR_ITEMS_AFTER;
        TC_TRY(take_item(self, &items[i], err));
    }
    if (self->plan.exits == NULL) {
        *enough = is_sampling(self) ? self->plan.landings->suspects.count >= SAMPLED_SUSPECTS ||
                                          self->doubtful_items >= SAMPLED_ITEMS
                                    : self->doubtful_items >= TRIAL_ITEMS;
        return *enough ? settle(self, err) : TC_OK;
    }
    const size_t size = self->exits.count * sizeof *self->exits.items;
    self->exits.count = 0;
    return tc_spill_append(self->plan.exits, self->exits.items, size, err);
}

enum tc_status tc_unwind_search(const struct tc_search_plan *plan, struct tc_findings *findings,
                                struct tc_error *err) {
    struct search self = {.plan = *plan,
                          .judge = tc_judge_of(plan->skeleton, plan->landings),
                          .beam = {{.top = 1}},
                          .beam_size = 1};
    enum tc_status status = TC_PUSH(&self.frames, (struct tc_search_frame){0}, err);
    if (status == TC_OK)
        status = tc_skeleton_read(plan->skeleton, take_items, &self, err);
    *findings = self.findings;
    free(self.frames.items);
    free(self.spare.items);
    free(self.cuts.items);
    free(self.exits.items);
    free(self.thrown.items);
    return status;
}
