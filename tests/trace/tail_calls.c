/* Tail calls in random logs, with a judge of our own. tests/real has those of compilers. */
#include "event/jump_marks.h"
#include "formats/packed/packer.h"
#include "support/encode.h"
#include "support/queries.h"
#include "trace/trace.h"

SUITE(tail_calls);

enum { FUNCTIONS = 6, EVENTS = 700, STEP_NS = 10, SPAN_NS = EVENTS * STEP_NS };

/* What a tail exit of one function means before an entry of another. */
static enum tc_jump jumps[FUNCTIONS + 1][FUNCTIONS + 1];

static enum tc_status judge(void *context, const struct tc_event *exit, uint32_t callee,
                            enum tc_jump *jump, struct tc_error *err) {
    (void)context, (void)err;
    *jump = jumps[exit->function][callee];
    return TC_OK;
}

static struct tc_jump_marker *new_marker(void) {
    struct tc_jump_marker *marker = NULL;
    require_ok(tc_jump_marker_create(judge, NULL, false, &marker, &last_error));
    return marker;
}

static struct tc_trace *open_with_judge(const char *log, unsigned jobs, bool has_checkpoints) {
    struct tc_trace *trace = open_log(log, jobs, has_checkpoints);
    trace->jumps.marker = new_marker();
    return trace;
}

static uint32_t random_function(void) {
    return 1 + (uint32_t)random_below(FUNCTIONS);
}

/* Only the first `kinds` of jump occur. With `irregular`, entries and exits go missing. */
static void make_events(struct tc_event events[EVENTS], unsigned kinds, bool irregular) {
    for (size_t from = 1; from <= FUNCTIONS; from++)
        for (size_t to = 1; to <= FUNCTIONS; to++)
            jumps[from][to] = (enum tc_jump)random_below(kinds);
    uint32_t open[EVENTS];
    size_t depth = 0;
    for (size_t i = 0; i < EVENTS; i++) {
        const bool is_odd = irregular && random_below(60) == 0;
        const bool after_tail = i > 0 && events[i - 1].kind == TC_EVENT_TAIL_EXIT;
        events[i] = (struct tc_event){.function = random_function(), .ticks = (i + 1) * STEP_NS};
        if ((depth == 0 && !is_odd) || random_below(8) < (after_tail ? 6 : 3)) {
            open[depth++] = events[i].function;
            continue;
        }
        events[i].kind = random_below(3) == 0 ? TC_EVENT_EXIT : TC_EVENT_TAIL_EXIT;
        depth -= is_odd && depth > 0;
        if (depth > 0)
            events[i].function = open[--depth];
    }
}

static void put_event(struct tc_output *script, uint8_t kind, uint32_t function, uint64_t ticks) {
    tc_output_format(script, "%c%" PRIu32 "@%" PRIu64 " ", "+-~"[kind], function, ticks);
}

static const char *in_short_buffers(const struct tc_event events[EVENTS]) {
    struct tc_output *script = new_buffer();
    for (size_t i = 0; i < EVENTS; i++) {
        tc_output_string(script, i > 0 && random_below(12) == 0 ? "| " : "");
        put_event(script, events[i].kind, events[i].function, events[i].ticks);
    }
    return fdr(text_of(script));
}

static const char *in_short_blocks(struct tc_event events[EVENTS]) {
    struct tc_jump_marker *marker = new_marker();
    require_ok(tc_mark_jumps(marker, events, EVENTS, NULL, &last_error));
    free(marker);
    struct tc_output *out = new_buffer();
    struct tc_packer *packer = NULL;
    struct tc_block_encoder *encoder = NULL;
    struct tc_lane lane = {.thread = {1, 1}};
    require_ok(tc_packer_create(out, &packer, &last_error));
    require_ok(tc_block_encoder_create(true, &encoder, &last_error));
    require_ok(tc_packer_clock(
        packer, &(struct tc_records_header){.timer.hz = GIGAHERTZ, .has_jump_marks = true},
        &last_error));
    for (size_t i = 0; i < EVENTS; i++) {
        require_ok(TC_PUSH(&lane.events, events[i], &last_error));
        if (i + 1 == EVENTS || random_below(40) == 0)
            require_ok(tc_packer_write_lane(packer, encoder, &lane, &last_error));
    }
    require_ok(tc_packer_finish(packer, &last_error));
    const char *log = write_file(out->begin, tc_output_buffered(out));
    tc_lane_release(&lane);
    tc_block_encoder_destroy(encoder);
    tc_packer_destroy(packer);
    tc_output_destroy(out);
    return log;
}

/* The rule in its plainest form: a regular log, with each exit moved to where its call ends. */
static const char *without_tail_calls(const struct tc_event events[EVENTS]) {
    struct tc_output *script = new_buffer();
    struct {
        uint32_t function;
        enum tc_jump wait;
    } open[EVENTS + 1] = {0};
    size_t depth = 0;
    for (const struct tc_event *event = events; event < events + EVENTS; event++) {
        if (event->kind == TC_EVENT_ENTER) {
            open[++depth].function = event->function;
            open[depth].wait = TC_JUMP_NONE;
            put_event(script, TC_EVENT_ENTER, event->function, event->ticks);
            continue;
        }
        const bool may_jump = event->kind == TC_EVENT_TAIL_EXIT && event + 1 < events + EVENTS &&
                              event[1].kind == TC_EVENT_ENTER;
        const enum tc_jump jump = may_jump ? jumps[event->function][event[1].function] : 0;
        open[depth].wait = jump;
        size_t left = jump == TC_JUMP_NESTS || jump == TC_JUMP_DISPATCHES ? depth : depth - 1;
        for (size_t i = depth - 1; open[i].wait != TC_JUMP_NONE; i--) {
            if (jump == TC_JUMP_NONE)
                left = i - 1;
            if (jump == TC_JUMP_DISPATCHES && open[i].wait == jump)
                left = i;
        }
        while (depth > left)
            put_event(script, TC_EVENT_EXIT, open[depth--].function, event->ticks);
    }
    return fdr(text_of(script));
}

/* Past a timeline's head, which names the log. */
static const char *answer(const struct tc_trace *trace, const char *format,
                          struct tc_options options) {
    const char *whole = ask(trace, format, options);
    const char *rest = strstr(whole, "thread_name");
    return text("%s\n%s", format, rest != NULL ? rest : whole);
}

/* Of the trace's first query, which passes over blocks, and of later ones, which use checkpoints.
 */
static void expect_answers(struct tc_trace *trace, struct tc_trace *reference, bool infers) {
    static const char *const formats[] = {"chrome", "account-json", "report", "folded"};
    for (size_t i = 0; i < 6; i++) {
        const char *format = formats[random_below(TC_COUNT(formats))];
        struct tc_options options = {.no_inference = !infers};
        if (random_below(4) != 0)
            options.filter = random_window(SPAN_NS);
        EXPECT_TEXT(answer(trace, format, options), answer(reference, format, options));
    }
    tc_trace_close(trace);
}

Test(tail_calls, a_caller_ends_with_its_callee) {
    struct tc_event events[EVENTS];
    for (unsigned round = 0; round < 60; round++) {
        make_events(events, 2 + round % 3, false);
        struct tc_trace *reference = open_log(without_tail_calls(events), 1, false);
        expect_answers(open_with_judge(in_short_buffers(events), 1 + round % 5, round % 2),
                       reference, false);
        expect_answers(open_log(in_short_blocks(events), 1 + round % 5, round % 2), reference,
                       false);
        tc_trace_close(reference);
    }
}

Test(tail_calls, shards_checkpoints_and_blocks_change_no_answer) {
    struct tc_event events[EVENTS];
    for (unsigned round = 0; round < 90; round++) {
        make_events(events, 2 + round % 3, true);
        const char *log = in_short_buffers(events);
        struct tc_trace *reference = open_with_judge(log, 1, false);
        expect_answers(open_with_judge(log, 2 + round % 15, true), reference, round % 2);
        expect_answers(open_log(in_short_blocks(events), 1 + round % 7, true), reference,
                       round % 2);
        tc_trace_close(reference);
    }
}

Test(tail_calls, flat_ignores_marks_and_judge_alike) {
    const struct tc_options flat = {.tail_calls = TC_TAIL_CALLS_FLAT};
    struct tc_event events[EVENTS];
    make_events(events, TC_JUMP_KINDS, true);
    const char *log = in_short_buffers(events);
    const char *expected = convert_log(log, "folded").out;
    struct tc_trace *traces[] = {open_with_judge(log, 3, true),
                                 open_log(in_short_blocks(events), 3, true)};
    for (size_t i = 0; i < TC_COUNT(traces); i++) {
        cr_expect_str_neq(ask(traces[i], "folded", (struct tc_options){0}), expected);
        EXPECT_TEXT(ask(traces[i], "folded", flat), expected);
        tc_trace_close(traces[i]);
    }
}

Test(tail_calls, meet_the_other_repairs) {
    static const struct {
        const char *script, *stacks;
    } cases[] = {
        /* A call that waits has had its exit, so 2's goes to the outer call. */
        {"+2@1 +2@2 ~2@3 +3@5 -2@9 +4@10 -4@30", "#2 1\n#2;#2 3\n#2;#2;#3 4\n#4 20\n"},
        {"+1@1 +2@2 ~2@3 +3@5 -2@6 -3@9 -1@20", "#1 12\n#1;#2 3\n#1;#2;#3 4\n"},
        /* One that began before the log ends at its jump. */
        {"+1@1 -1@2 ~2@4 +3@5 -3@9", "#2 2\n#2;#1 1\n#3 4\n"},
    };
    jumps[2][3] = TC_JUMP_NESTS;
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        struct tc_trace *trace = open_with_judge(fdr(cases[i].script), 1, false);
        EXPECT_TEXT(
            ask(trace, "folded", (struct tc_options){.merge_threads = true, .no_inference = true}),
            cases[i].stacks);
        tc_trace_close(trace);
    }
}
