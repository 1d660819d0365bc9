/* Finds the cheapest story of each episode. Every item is a call by the innermost frame, or by an
 * outer one after a cut. A call costs more the less it fits its caller's habits, and a cut costs
 * less the longer the pause before it, which is the unwinder at work. A few stories are carried
 * forward together, so later calls decide between earlier cuts. */
#include "replay/unwind_evidence.h"

#include <string.h>

/* Costs, as about ten times the negative log of a likelihood. A call that its caller makes at this
 * point is free. */
struct costs {
    uint32_t out_of_order; /* the caller makes it at some other point */
    uint32_t never;        /* the caller has returned without ever making it */
    uint32_t unknown;      /* it never returned, so its habits are unknown */
    uint32_t again;        /* likewise, but this very frame has made the call before */
    uint32_t cut_at_once, cut_at_pause;
    uint32_t stay_at_pause;
    uint32_t anchor_at_pause; /* staying, when no frame is left that the unwinder could be in */
};

/* A longjmp leaves no pause, so only habits can show it. */
static const struct costs by_habits = {20, 80, 20, 2, 70, 10, 0, 0};
/* The C++ unwinder always pauses. What follows is often a handler, whose calls fit nobody's habits.
 */
static const struct costs by_pauses = {10, 30, 30, 15, 150, 10, 8, 20};

enum {
    CUT_UNPROVEN = 20, /* on top, where no exit shows that any frame was skipped */
    CUT_ON_LITTLE =
        30, /* on top, in a thread so short that most pauses are first touches of pages */
    FEW_EVENTS = 5000,
    CLEAR_LEAD = 30,
    HOPELESS = 200, /* a story this far behind the best is dropped */
};

enum {
    SHORT_PAUSE_NS = 200,
    LONG_PAUSE_NS = 400,
    LEAST_UNPROVEN_CUTS = 16,
    SAMPLE_ITEMS = 1 << 14,
    STORIES = 12,
    REACH = 256,        /* the most frames that one cut ends */
    SETTLE_ITEMS = 512, /* after so many a clear lead wins, and after twice as many any lead */
    NONE = 0,
};

/* Frames and cuts never change, so stories share them. Each is known by its index + 1. */
struct frame {
    uint32_t function, previous; /* the latter is its last callee */
    uint32_t caller, depth;
    uint64_t callees; /* a bit for each, by hash */
};

struct past_cut {
    struct tc_cut cut;
    uint32_t earlier;
    bool at_pause;
};

struct story {
    uint32_t top, last_cut;
    uint32_t cost;
};

/* A story's next step. */
struct choice {
    struct story story; /* with the new cost, and `top` at the item's caller */
    uint32_t frames_cut;
};

struct search {
    const struct tc_evidence *evidence;
    struct tc_cuts *cuts;
    const struct costs *costs;
    uint32_t cut_surcharge;
    size_t cuts_at_pauses; /* of those that are final */
    TC_VECTOR(struct frame) frames, spare;
    TC_VECTOR(struct past_cut) past;
    struct story stories[STORIES];
    struct choice choices[STORIES]; /* cheapest first */
    size_t story_count, choice_count;
};

static const struct frame *frame_at(const struct search *self, uint32_t number) {
    return &self->frames.items[number - 1];
}

static uint64_t callee_bit(uint32_t function) {
    return UINT64_C(1) << (function * UINT64_C(0x9e3779b97f4a7c15) >> 58);
}

static uint32_t call_cost(const struct search *self, const struct frame *caller, uint32_t callee) {
    const struct tc_evidence *evidence = self->evidence;
    if (tc_has_habit(evidence, tc_habit(caller->function, TC_AFTER_ANY, callee)))
        return tc_has_habit(evidence, tc_habit(caller->function, caller->previous, callee))
                   ? 0
                   : self->costs->out_of_order;
    if (tc_has_habit(evidence, tc_habit(caller->function, TC_AFTER_ANY, TC_RETURNS)))
        return self->costs->never;
    return (caller->callees & callee_bit(callee)) != 0 ? self->costs->again : self->costs->unknown;
}

static uint32_t cut_cost(const struct search *self, uint64_t pause_ns) {
    const uint64_t pause = tc_min(tc_max(pause_ns, SHORT_PAUSE_NS), LONG_PAUSE_NS) - SHORT_PAUSE_NS;
    return self->cut_surcharge + self->costs->cut_at_once -
           (uint32_t)(pause * (self->costs->cut_at_once - self->costs->cut_at_pause) /
                      (LONG_PAUSE_NS - SHORT_PAUSE_NS));
}

/* Of two choices that lead to the same place, only the cheaper matters. Ties go to the later, which
 * is the outer frame: handlers tend to be far from the throw. */
static void offer(struct search *self, struct choice choice) {
    const struct frame *caller = frame_at(self, choice.story.top);
    size_t at = self->choice_count;
    for (size_t i = 0; i < self->choice_count; i++) {
        const struct frame *other = frame_at(self, self->choices[i].story.top);
        at = other->depth == caller->depth && other->function == caller->function ? i : at;
    }
    if (at == self->choice_count && at < STORIES)
        self->choice_count++;
    else if (self->choices[at -= at == STORIES].story.cost < choice.story.cost)
        return;
    for (; at > 0 && self->choices[at - 1].story.cost >= choice.story.cost; at--)
        self->choices[at] = self->choices[at - 1];
    self->choices[at] = choice;
}

static void offer_callers(struct search *self, struct story story, const struct tc_item *item) {
    const struct frame *top = frame_at(self, story.top);
    const uint32_t staying = call_cost(self, top, item->function);
    const uint32_t waiting = item->pause_ns < LONG_PAUSE_NS   ? 0
                             : top->depth == 0 && staying > 0 ? self->costs->anchor_at_pause
                                                              : self->costs->stay_at_pause;
    offer(self, (struct choice){{story.top, story.last_cut, story.cost + staying + waiting}, 0});
    if (staying == 0 && item->pause_ns <= SHORT_PAUSE_NS)
        return;
    const uint32_t cost = story.cost + cut_cost(self, item->pause_ns);
    for (uint32_t number = top->caller;
         number != NONE && cost <= self->choices[0].story.cost + HOPELESS;
         number = frame_at(self, number)->caller) {
        const struct frame *caller = frame_at(self, number);
        if (top->depth - caller->depth > REACH)
            break;
        offer(self, (struct choice){
                        {number, story.last_cut, cost + call_cost(self, caller, item->function)},
                        top->depth - caller->depth});
    }
}

static enum tc_status add_frame(struct search *self, struct frame frame, uint32_t *number,
                                struct tc_error *err) {
    *number = (uint32_t)self->frames.count + 1;
    return TC_PUSH(&self->frames, frame, err);
}

static enum tc_status add_cut(struct search *self, struct story *story, const struct tc_item *item,
                              uint32_t frames, struct tc_error *err) {
    TC_TRY(TC_PUSH(&self->past,
                   ((struct past_cut){
                       {item->event, frames}, story->last_cut, item->pause_ns >= LONG_PAUSE_NS}),
                   err));
    story->last_cut = (uint32_t)self->past.count;
    return TC_OK;
}

static enum tc_status take_call(struct search *self, const struct tc_item *item,
                                struct tc_error *err) {
    self->choice_count = 0;
    for (size_t i = 0; i < self->story_count; i++)
        offer_callers(self, self->stories[i], item);
    const uint32_t best = self->choices[0].story.cost;
    self->story_count = 0;
    for (size_t i = 0; i < self->choice_count && self->choices[i].story.cost <= best + HOPELESS;
         i++) {
        struct story story = self->choices[i].story;
        struct frame caller = *frame_at(self, story.top);
        caller.previous = item->function;
        caller.callees |= callee_bit(item->function);
        story.cost -= best;
        if (self->choices[i].frames_cut > 0)
            TC_TRY(add_cut(self, &story, item, self->choices[i].frames_cut, err));
        TC_TRY(add_frame(self, caller, &story.top, err));
        if (item->kind == TC_ITEM_SKIPPED)
            TC_TRY(add_frame(self,
                             (struct frame){item->function, 0, story.top, caller.depth + 1, 0},
                             &story.top, err));
        self->stories[self->story_count++] = story;
    }
    return TC_OK;
}

static bool has_clear_lead(const struct search *self) {
    return self->story_count == 1 || self->stories[1].cost >= self->stories[0].cost + CLEAR_LEAD;
}

/* Makes the cuts of the first story final, and forgets the others. */
static enum tc_status settle(struct search *self, struct tc_error *err) {
    size_t count = 0;
    for (uint32_t number = self->stories[0].last_cut; number != NONE;
         number = self->past.items[number - 1].earlier)
        count++;
    TC_TRY(TC_RESERVE(&self->cuts->list, count, err));
    struct tc_cut *cut = self->cuts->list.items + (self->cuts->list.count += count);
    for (uint32_t number = self->stories[0].last_cut; number != NONE;
         number = self->past.items[number - 1].earlier) {
        *--cut = self->past.items[number - 1].cut;
        self->cuts_at_pauses += self->past.items[number - 1].at_pause;
    }
    self->past.count = 0;
    self->stories[0].last_cut = NONE;
    self->story_count = 1;

    const uint32_t depth = frame_at(self, self->stories[0].top)->depth;
    if (self->frames.count < 2 * (size_t)depth + SETTLE_ITEMS)
        return TC_OK;
    self->spare.count = 0;
    TC_TRY(TC_RESERVE(&self->spare, (size_t)depth + 1, err));
    for (uint32_t number = self->stories[0].top; number != NONE;
         number = frame_at(self, number)->caller) {
        struct frame frame = *frame_at(self, number);
        frame.caller = frame.depth;
        self->spare.items[frame.depth] = frame;
    }
    self->frames.count = self->stories[0].top = depth + 1;
    memcpy(self->frames.items, self->spare.items, self->frames.count * sizeof *self->frames.items);
    return TC_OK;
}

/* In a log that starts in mid-stack, an exit with no entry is an older frame's: all above it are
 * gone. */
static enum tc_status take_stray(struct search *self, const struct tc_episode *episode,
                                 const struct tc_item *item, struct tc_error *err) {
    if (episode->anchor != 0 || !self->evidence->starts_mid_stack)
        return TC_OK;
    const uint32_t depth = frame_at(self, self->stories[0].top)->depth;
    if (depth > 0)
        TC_TRY(add_cut(self, self->stories, item, depth, err));
    self->story_count = 1;
    return add_frame(self, (struct frame){0}, &self->stories[0].top, err);
}

/* Frames that are left must go in one last cut, before the anchor's exit. */
static void choose_ending(struct search *self, const struct tc_episode *episode) {
    const uint32_t last_cut = episode->anchor != 0 ? cut_cost(self, episode->last_pause_ns) : 0;
    for (size_t i = 0; i < self->story_count; i++) {
        self->stories[i].cost += frame_at(self, self->stories[i].top)->depth > 0 ? last_cut : 0;
        if (self->stories[i].cost < self->stories[0].cost)
            self->stories[0] = self->stories[i];
    }
}

static enum tc_status search_episode(struct search *self, const struct tc_episode *episode,
                                     struct tc_error *err) {
    self->cut_surcharge = self->evidence->event_count < FEW_EVENTS ? CUT_ON_LITTLE
                          : episode->anchor == 0                   ? CUT_UNPROVEN
                                                                   : 0;
    self->frames.count = 0;
    self->story_count = 1;
    self->stories[0] = (struct story){0};
    TC_TRY(
        add_frame(self, (struct frame){.function = episode->anchor}, &self->stories[0].top, err));
    for (size_t i = episode->first_item, unsettled = 0; i < episode->end_item; i++) {
        const struct tc_item *item = &self->evidence->items.items[i];
        TC_TRY(item->kind == TC_ITEM_STRAY ? take_stray(self, episode, item, err)
                                           : take_call(self, item, err));
        if (++unsettled >= SETTLE_ITEMS &&
            (has_clear_lead(self) || unsettled >= 2 * (size_t)SETTLE_ITEMS)) {
            TC_TRY(settle(self, err));
            unsettled = 0;
        }
    }
    choose_ending(self, episode);
    return settle(self, err);
}

/* Whether an exit shows that frames were skipped, as opposed to still open when the log ended. */
static bool is_proven(const struct tc_evidence *evidence, const struct tc_episode *episode) {
    bool proven = episode->anchor != 0;
    for (size_t i = episode->first_item; !proven && i < episode->end_item; i++)
        proven = evidence->starts_mid_stack && evidence->items.items[i].kind == TC_ITEM_STRAY;
    return proven;
}

/* Goes through the episodes, or through their first `most_items` items. */
static enum tc_status search_episodes(struct search *self, size_t most_items,
                                      struct tc_error *err) {
    self->cuts->list.count = 0;
    for (size_t i = 0; i < self->evidence->episodes.count &&
                       self->evidence->episodes.items[i].first_item < most_items;
         i++) {
        struct tc_episode episode = self->evidence->episodes.items[i];
        episode.end_item = tc_min(episode.end_item, most_items);
        const size_t cuts_before = self->cuts->list.count;
        const size_t at_pauses_before = self->cuts_at_pauses;
        TC_TRY(search_episode(self, &episode, err));
        /* Any snapshot has a few odd calls. Only a pattern that repeats stands in for proof. */
        if (self->cuts->list.count - cuts_before < LEAST_UNPROVEN_CUTS &&
            !is_proven(self->evidence, &episode)) {
            self->cuts->list.count = cuts_before;
            self->cuts_at_pauses = at_pauses_before;
        }
    }
    return TC_OK;
}

/* Where every cut has a pause, a skipped frame's calls up to the first pause are surely its own. */
static void learn_until_pauses(const struct tc_evidence *evidence) {
    for (size_t i = 0; i < evidence->episodes.count; i++) {
        const struct tc_episode *episode = &evidence->episodes.items[i];
        uint32_t caller = 0;
        uint32_t previous = 0;
        for (const struct tc_item *item = evidence->items.items + episode->first_item;
             item < evidence->items.items + episode->end_item; item++) {
            caller = item->pause_ns >= LONG_PAUSE_NS || item->kind == TC_ITEM_STRAY ? 0 : caller;
            if (caller != 0)
                tc_learn_call(evidence, caller, previous, item->function);
            caller = item->kind == TC_ITEM_SKIPPED ? item->function : caller;
            previous = item->kind == TC_ITEM_SKIPPED ? 0 : item->function;
        }
    }
}

/* A sample tells whether this thread's unwinding comes with pauses. */
static enum tc_status search_thread(struct search *self, struct tc_error *err) {
    self->costs = &by_habits;
    TC_TRY(search_episodes(self, SAMPLE_ITEMS, err));
    if (10 * self->cuts_at_pauses > self->cuts->list.count) {
        self->costs = &by_pauses;
        learn_until_pauses(self->evidence);
    }
    return search_episodes(self, SIZE_MAX, err);
}

static int compare_cuts(const void *a, const void *b) {
    return tc_compare(((const struct tc_cut *)a)->event, ((const struct tc_cut *)b)->event);
}

enum tc_status tc_unwind_infer(const struct tc_log *log, const struct tc_log_thread *thread,
                               struct tc_cuts *cuts, struct tc_error *err) {
    struct tc_evidence evidence = {0};
    struct search search = {.evidence = &evidence, .cuts = cuts};
    enum tc_status status = tc_evidence_gather(&evidence, log, thread, err);
    cuts->gave_up = evidence.gave_up;
    if (status == TC_OK && !cuts->gave_up)
        status = search_thread(&search, err);
    TC_SORT(&cuts->list, compare_cuts);
    tc_evidence_deinit(&evidence);
    free(search.frames.items);
    free(search.spare.items);
    free(search.past.items);
    return status;
}
