/* A beam search. Each event belongs to the innermost frame, or to an outer one after a *cut*, which
 * ends the frames between. Several hypotheses (series of such choices) are kept, so later events
 * decide between earlier cuts. */
#include "unwind/search.h"

#include "unwind/judge.h"

enum {
    BEAM_WIDTH = 12,
    HOPELESS = 90,    /* a hypothesis that costs this much more than the best is dropped */
    DOOMED_EVENT = 3, /* a cost that keeps doomed frames from piling up where nothing else tells */
    SETTLE_ITEMS =
        512, /* after so many a lone hypothesis is final, and after twice that the best */
    FRAMES_PER_ITEM =
        256,  /* that may be asked, on average, so that a deep stack takes linear time */
    NONE = 0, /* hypotheses share frames and cuts, and refer to them by index + 1 */
};

struct frame {
    uint32_t function, place;
    uint32_t caller, depth;
    uint32_t
        floor;     /* the depth of the nearest frame that surely gets its exit, this one included */
    uint32_t hash; /* of its function, and of its callers' functions and places */
    uint64_t above_floor; /* a bit for the function of each frame from there to here */
    bool may_be_cut;
    bool is_doomed; /* it gets no exit, although a caller does, and is not the only such call */
};

/* Ends `top` and its callers deeper than `depth`, just before the event. */
struct cut {
    uint64_t event;
    uint32_t top, depth;
    uint32_t earlier;
    uint32_t exit_kind;
};

struct hypothesis {
    uint32_t top, last_cut;
    uint32_t cost;
};

/* A candidate for a hypothesis's next step: the event is `frame`'s. */
struct choice {
    struct hypothesis next; /* with the new cost */
    uint32_t frame, place;
    uint32_t hash; /* of the stack that results */
};

struct search {
    const struct tc_skeleton *skeleton;
    struct tc_code_judge judge;
    TC_VECTOR(struct frame) frames, spare;
    TC_VECTOR(struct cut) cuts;
    TC_VECTOR(struct tc_missing_exit) exits; /* not yet in `spill` */
    struct tc_spill *spill;
    struct hypothesis beam[BEAM_WIDTH];
    struct choice choices[BEAM_WIDTH]; /* cheapest first */
    size_t beam_size, choice_count, unsettled_items;
    uint64_t frames_to_ask;
};

static struct frame *frame_at(const struct search *self, uint32_t number) {
    return &self->frames.items[number - 1];
}

static bool is_hopeless(const struct search *self, uint64_t cost) {
    return cost >= TC_RULED_OUT ||
           (self->choice_count > 0 && cost >= self->choices[0].next.cost + HOPELESS);
}

/* Keeps only the cheaper of two choices that lead to the same stack. */
static void offer(struct search *self, struct hypothesis from, uint64_t cost, uint32_t frame,
                  uint32_t place) {
    if (is_hopeless(self, cost))
        return;
    from.cost = (uint32_t)cost;
    const struct choice choice = {from, frame, place,
                                  tc_hash_pair(frame_at(self, frame)->hash, place)};
    size_t at = 0;
    while (at < self->choice_count && self->choices[at].hash != choice.hash)
        at++;
    if (at == self->choice_count && at < BEAM_WIDTH)
        self->choice_count++;
    else if (self->choices[at -= at == BEAM_WIDTH].next.cost < cost)
        return;
    for (; at > 0 && self->choices[at - 1].next.cost >= cost; at--)
        self->choices[at] = self->choices[at - 1];
    self->choices[at] = choice;
}

static enum tc_status ask(struct search *self, const struct frame *frame, enum tc_transfer arrival,
                          const struct tc_item *item, struct tc_answer *answer,
                          struct tc_error *err) {
    const struct tc_question question = {
        frame->function, frame->place, tc_item_is_exit(item) ? TC_RETURNS : item->function,
        (uint16_t)arrival, item->pause >= self->skeleton->long_pause};
    if (self->judge.facts != NULL)
        return tc_judge_by_code(&self->judge, question, answer, err);
    *answer = tc_judge_by_habits(self->judge.model, question, frame->is_doomed);
    return TC_OK;
}

static bool may_cause(const struct frame *frame, const struct tc_item *item) {
    if (!tc_item_is_exit(item))
        return true;
    return frame->function == item->function &&
           (frame->depth == frame->floor) == (item->kind == TC_ITEM_CLOSES);
}

/* The frames that a sure exit passes all end, so they need no rationing. */
static bool may_look_past(struct search *self, const struct frame *frame,
                          const struct tc_item *item) {
    if (item->kind == TC_ITEM_CLOSES)
        return frame->depth > frame->floor;
    if (!frame->may_be_cut)
        return false;
    self->frames_to_ask -= self->frames_to_ask > 0;
    return self->frames_to_ask > 0;
}

/* Offers the event to the innermost frame, and to each that a throw or a longjmp can reach. */
static enum tc_status offer_frames(struct search *self, struct hypothesis from,
                                   const struct tc_item *item, struct tc_error *err) {
    uint64_t arrivals[TC_TRANSFERS] = {from.cost, TC_RULED_OUT, TC_RULED_OUT};
    for (uint32_t number = from.top;; number = frame_at(self, number)->caller) {
        const struct frame *frame = frame_at(self, number);
        uint64_t leavings[TC_TRANSFERS] = {TC_RULED_OUT, TC_RULED_OUT, TC_RULED_OUT};
        for (enum tc_transfer arrival = 0; arrival < TC_TRANSFERS; arrival++) {
            if (is_hopeless(self, arrivals[arrival]))
                continue;
            struct tc_answer answer;
            TC_TRY(ask(self, frame, arrival, item, &answer, err));
            const uint64_t cost =
                answer.costs[TC_BY_RETURN] + (frame->is_doomed ? DOOMED_EVENT : 0U);
            if (may_cause(frame, item))
                offer(self, from,
                      arrivals[arrival] +
                          (number == from.top ? tc_min(cost, TC_INEXPLICABLE) : cost),
                      number, answer.place);
            for (enum tc_transfer way = TC_BY_THROW; way < TC_TRANSFERS; way++)
                leavings[way] = tc_min(leavings[way], arrivals[arrival] + answer.costs[way]);
        }
        if (is_hopeless(self, tc_min(leavings[TC_BY_THROW], leavings[TC_BY_LONGJMP])) ||
            !may_look_past(self, frame, item))
            return TC_OK;
        memcpy(arrivals, leavings, sizeof arrivals);
    }
}

/* An exit has happened, whatever the judge says. One that fits no frame is left to the replay. */
static void force_exit(struct search *self, struct hypothesis from, const struct tc_item *item) {
    uint32_t number = from.top;
    while (!may_cause(frame_at(self, number), item) &&
           may_look_past(self, frame_at(self, number), item))
        number = frame_at(self, number)->caller;
    if (may_cause(frame_at(self, number), item))
        offer(self, from, 0, number, 0);
}

static enum tc_status add_cut(struct search *self, struct hypothesis *into,
                              const struct tc_item *item, uint32_t depth, struct tc_error *err) {
    if (frame_at(self, into->top)->depth == depth)
        return TC_OK;
    const struct cut cut = {item->event, into->top, depth, into->last_cut,
                            tc_item_is_exit(item) ? TC_EVENT_SKIPPED_EXIT : TC_EVENT_UNWOUND_EXIT};
    TC_TRY(TC_PUSH(&self->cuts, cut, err));
    into->last_cut = (uint32_t)self->cuts.count;
    return TC_OK;
}

/* There must be room for two more frames. Returns the new top. */
static uint32_t add_call(struct search *self, const struct choice *choice,
                         const struct tc_item *item) {
    struct frame *caller = &self->frames.items[self->frames.count++];
    *caller = *frame_at(self, choice->frame);
    caller->place = choice->place;
    if (item->kind == TC_ITEM_WHOLE)
        return (uint32_t)self->frames.count;
    const bool gets_exit = item->kind == TC_ITEM_OPENS;
    const uint64_t bit = UINT64_C(1) << item->function % 64;
    /* An exit of its function will come, and no outer frame could take that. */
    const bool must_exit = item->kind == TC_ITEM_RECURS && (caller->above_floor & bit) == 0;
    const bool is_proven = caller->floor != 0 || item->event < self->skeleton->proven_events;
    caller[1] = (struct frame){
        .function = item->function,
        .caller = (uint32_t)self->frames.count,
        .depth = caller->depth + 1,
        .floor = gets_exit ? caller->depth + 1 : caller->floor,
        .hash = tc_hash_pair(choice->hash, item->function),
        .is_doomed = is_proven && item->kind == TC_ITEM_ENTERS &&
                     tc_ever_calls(self->judge.model, item->function, TC_SKIPPED_AGAIN),
        .above_floor = gets_exit ? 0 : caller->above_floor | bit,
        .may_be_cut = !gets_exit && !must_exit && (is_proven || self->judge.facts != NULL)};
    return (uint32_t)++self->frames.count;
}

static enum tc_status advance_beam(struct search *self, const struct tc_item *item,
                                   struct tc_error *err) {
    TC_TRY(TC_RESERVE(&self->frames, 2 * (size_t)BEAM_WIDTH, err));
    self->choice_count = 0;
    self->frames_to_ask += FRAMES_PER_ITEM;
    for (size_t i = 0; i < self->beam_size; i++)
        TC_TRY(offer_frames(self, self->beam[i], item, err));
    for (size_t i = 0; i < self->beam_size && self->choice_count == 0; i++)
        force_exit(self, self->beam[i], item);
    if (self->choice_count == 0)
        return TC_OK;
    self->beam_size = 0;
    for (const struct choice *choice = self->choices;
         choice < self->choices + self->choice_count && !is_hopeless(self, choice->next.cost);
         choice++) {
        struct hypothesis next = choice->next;
        const struct frame *frame = frame_at(self, choice->frame);
        TC_TRY(add_cut(self, &next, item, frame->depth, err));
        next.top = tc_item_is_exit(item) ? frame->caller : add_call(self, choice, item);
        next.cost -= self->choices[0].next.cost;
        self->beam[self->beam_size++] = next;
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
        struct frame frame = *frame_at(self, number);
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
    for (; later != NONE; later = self->cuts.items[later - 1].earlier) {
        const struct cut *cut = &self->cuts.items[later - 1];
        for (const struct frame *frame = frame_at(self, cut->top); frame->depth > cut->depth;
             frame = frame_at(self, frame->caller))
            TC_TRY(TC_PUSH(&self->exits,
                           ((struct tc_missing_exit){cut->event, frame->function, cut->exit_kind}),
                           err));
    }
    self->cuts.count = self->unsettled_items = 0;
    self->beam[0].last_cut = NONE;
    self->beam_size = 1;
    return compact_frames(self, err);
}

static enum tc_status start_afresh(struct search *self, struct tc_error *err) {
    TC_TRY(settle(self, err));
    self->frames.items[0] = (struct frame){0};
    self->frames.count = self->beam[0].top = 1;
    return TC_OK;
}

static enum tc_status take_item(struct search *self, const struct tc_item *item,
                                struct tc_error *err) {
    if (item->kind == TC_ITEM_BREAK)
        return start_afresh(self, err);
    if (item->kind == TC_ITEM_STRAY) { /* of a frame older than the log, so all others have ended */
        if (frame_at(self, self->beam[0].top)->floor != 0)
            return TC_OK;
        TC_TRY(add_cut(self, self->beam, item, 0, err));
        return start_afresh(self, err);
    }
    TC_TRY(advance_beam(self, item, err));
    return ++self->unsettled_items >= (self->beam_size == 1 ? 1U : 2U) * SETTLE_ITEMS
               ? settle(self, err)
               : TC_OK;
}

static enum tc_status take_items(void *context, const struct tc_item *items, size_t count,
                                 struct tc_error *err) {
    struct search *self = context;
    for (size_t i = 0; i < count; i++)
        TC_TRY(take_item(self, &items[i], err));
    const size_t size = self->exits.count * sizeof *self->exits.items;
    self->exits.count = 0;
    return tc_spill_append(self->spill, self->exits.items, size, err);
}

enum tc_status tc_unwind_search(const struct tc_skeleton *skeleton,
                                const struct tc_divided_thread *thread, struct tc_spill *exits,
                                struct tc_error *err) {
    struct search self = {
        skeleton,
        {thread->facts, .model = skeleton->model, .lacks_short_calls = thread->lacks_short_calls},
        .spill = exits,
        .beam = {{.top = 1}},
        .beam_size = 1};
    enum tc_status status = TC_PUSH(&self.frames, (struct frame){0}, err);
    if (status == TC_OK)
        status = tc_skeleton_read(skeleton, take_items, &self, err);
    tc_code_judge_deinit(&self.judge);
    free(self.frames.items);
    free(self.spare.items);
    free(self.cuts.items);
    free(self.exits.items);
    return status;
}
