/* Folded stacks: "process_3;thread_7;main;parse 1234", with self nanoseconds. The two prefixes are
 * optional. Blank lines and "# comments" are passed over; "#7" is a function.
 *
 * What is a stack follows flamegraph.pl: any text, a space and a number. Other lines are skipped
 * and counted, unless they are the greater part. */
#include "event/reader.h"
#include "base/digits.h"
#include "event/sums.h"

#include <ctype.h>
#include <inttypes.h>

enum { MAX_LINE_BYTES = 256 << 20, QUOTED_BYTES = 40, BILLION = 1000000000 };

/* flamegraph.pl adds such a line's weight to its "all", a frame that we lack. */
#define NO_STACK "[no stack]"

struct text {
    const char *begin, *end;
};

struct stack_line {
    struct text frames, number;
    uint64_t weight, billionths;
};

/* A frame of the line before, which the next one mostly repeats. */
struct known_frame {
    size_t end; /* in that line's frames */
    struct tc_node *node;
};

struct reading {
    struct tc_log *log;
    struct tc_window window;
    struct tc_progress progress;
    uint64_t line_number;
    /* Of lines: */
    uint64_t stack_count, skipped_count, rounded_count, two_number_count, last_semicolon_count;
    uint64_t field_count;       /* "tsc: 5", which is a stack only among stacks */
    uint64_t json_line;         /* where JSON seems to begin, before any stack; or 0 */
    struct tc_error first_skip; /* which line, and why */
    uint64_t billionths;        /* carried from line to line, so that rounding keeps the sum */
    struct tc_thread_id thread; /* of `trie` */
    struct tc_trie *trie;
    TC_VECTOR(char) previous; /* that line's frames; the count stays 0 */
    TC_VECTOR(struct known_frame) known;
};

static size_t size_of(struct text text) {
    return (size_t)(text.end - text.begin);
}

static bool skip_prefix(struct text *text, const char *prefix) {
    const bool found = tc_starts_with(text->begin, size_of(*text), prefix);
    text->begin += found ? strlen(prefix) : 0;
    return found;
}

static struct text trim(struct text text) {
    skip_prefix(&text, TC_BYTE_ORDER_MARK);
    while (text.begin < text.end && isspace((unsigned char)text.end[-1]))
        text.end--;
    while (text.begin < text.end && isspace((unsigned char)text.begin[0]))
        text.begin++;
    return text;
}

static bool holds_nothing(struct text line) {
    return size_of(line) == 0 ||
           (line.begin[0] == '#' && (size_of(line) == 1 || !isdigit((unsigned char)line.begin[1])));
}

static bool opens_json(struct text line) {
    if (!skip_prefix(&line, "{") && !skip_prefix(&line, "["))
        return false;
    line = trim(line);
    return size_of(line) == 0 || line.begin[0] == '"' || line.begin[0] == '{';
}

/* Cuts the last word off the line, with the space before it. */
static struct text take_last_word(struct text *line) {
    struct text word = {line->end, line->end};
    while (word.begin > line->begin && !isspace((unsigned char)word.begin[-1]))
        word.begin--;
    *line = trim((struct text){line->begin, word.begin});
    return word;
}

/* Takes the digits off the front. Their value stops growing at UINT64_MAX. */
static uint64_t take_digits(struct text *text) {
    uint64_t value = 0;
    for (; text->begin < text->end && isdigit((unsigned char)*text->begin); text->begin++)
        value = value >= UINT64_MAX / 10 ? UINT64_MAX : 10 * value + (uint64_t)(*text->begin - '0');
    return value;
}

/* Whether the line, which is not trimmed, ends in a space and a number such as "12", "12." or
 * "1.5". Sets `frames` and `number` in any case. */
static bool parse_line(struct text line, struct stack_line *stack) {
    stack->frames = trim(line);
    struct text rest = stack->number = take_last_word(&stack->frames);
    stack->weight = take_digits(&rest);
    stack->billionths = 0;
    if (rest.begin == stack->number.begin || stack->number.begin == line.begin)
        return false;
    if (skip_prefix(&rest, "."))
        for (uint64_t unit = BILLION / 10; size_of(rest) > 0 && isdigit((unsigned char)*rest.begin);
             unit /= 10)
            stack->billionths += unit * (uint64_t)(*rest.begin++ - '0');
    return size_of(rest) == 0;
}

/* Takes any text with a stack near its start, since only the whole can show what it mostly is. JSON
 * after a comment is taken too, to be refused as that. */
static bool recognizes(const uint8_t *head, size_t size) {
    const char *end = (const char *)head + size;
    if (size == 0 || memchr(head, '\0', size) != NULL)
        return false;
    bool is_first = true;
    for (const char *next = (const char *)head; next < end;) {
        const char *newline = memchr(next, '\n', (size_t)(end - next));
        const struct text line = {next, newline != NULL ? newline + 1 : end};
        if (newline == NULL && size > TC_HEAD_BYTES / 2 &&
            (is_first || memchr(next, ';', size_of(line)) != NULL))
            return true; /* a long stack */
        next = line.end;
        if (holds_nothing(trim(line)))
            continue;
        struct stack_line stack;
        if (parse_line(line, &stack) || opens_json(trim(line)) ||
            (is_first && size_of(stack.frames) > 0 && isdigit((unsigned char)*stack.number.begin)))
            return true;
        is_first = false;
    }
    return false;
}

/* Takes "thread_7;" and the like off the front of a stack that goes on after it. */
static void take_id(struct text *stack, const char *prefix, uint32_t *id) {
    struct text rest = *stack;
    if (!skip_prefix(&rest, prefix))
        return;
    const char *digits = rest.begin;
    const uint64_t value = take_digits(&rest);
    if (rest.begin > digits && value <= UINT32_MAX && skip_prefix(&rest, ";")) {
        *id = (uint32_t)value;
        *stack = rest;
    }
}

static enum tc_status store_trie(struct reading *self, struct tc_error *err) {
    const enum tc_status status =
        self->trie != NULL ? tc_sums_store(self->log, self->thread, self->trie, err) : TC_OK;
    tc_trie_destroy(self->trie);
    self->trie = NULL;
    self->known.count = 0;
    return status;
}

/* Keeps the known frames that `frames` starts with, and returns where the others begin. */
static const char *skip_known_frames(struct reading *self, struct text frames) {
    size_t kept = 0;
    size_t at = 0;
    for (; kept < self->known.count; kept++) {
        const size_t end = self->known.items[kept].end;
        if (end >= size_of(frames) || frames.begin[end] != ';' ||
            memcmp(frames.begin + at, self->previous.items + at, end - at) != 0)
            break;
        at = end + 1;
    }
    self->known.count = kept;
    return frames.begin + at;
}

static enum tc_status add_stack(struct reading *self, struct text frames, uint64_t weight,
                                struct tc_error *err) {
    const char *const first_new = skip_known_frames(self, frames);
    struct tc_node *node = self->known.count > 0 ? self->known.items[self->known.count - 1].node
                                                 : tc_trie_root(self->trie);
    for (const char *next = first_new; next < frames.end;) {
        const char *end = memchr(next, ';', (size_t)(frames.end - next));
        end = end != NULL ? end : frames.end;
        if (node->depth == TC_MAX_DEPTH)
            return TC_FAIL_TOO_DEEP(err);
        uint32_t function;
        TC_TRY(tc_store_name(self->log->store, next, (size_t)(end - next), &function, err));
        TC_TRY(tc_trie_child(self->trie, node, function, &node, err));
        TC_TRY(
            TC_PUSH(&self->known, ((struct known_frame){(size_t)(end - frames.begin), node}), err));
        next = end + 1;
    }
    TC_TRY(TC_RESERVE(&self->previous, size_of(frames), err));
    memcpy(self->previous.items + (first_new - frames.begin), first_new,
           (size_t)(frames.end - first_new));
    if (__builtin_add_overflow(node->total_ns, weight, &node->total_ns))
        return TC_FAIL_SUM_TOO_LARGE(err);
    return TC_OK;
}

static uint64_t round_weight(struct reading *self, const struct stack_line *stack) {
    self->rounded_count += stack->billionths > 0;
    self->billionths += stack->billionths;
    const uint64_t carry = self->billionths / BILLION;
    self->billionths %= BILLION;
    return stack->weight + carry;
}

static enum tc_status read_stack(struct reading *self, const struct stack_line *stack,
                                 struct tc_error *err) {
    if (stack->weight > INT64_MAX)
        return TC_FAIL_SUM_TOO_LARGE(err);
    struct text line = stack->frames;
    struct stack_line before;
    self->stack_count++;
    self->two_number_count += parse_line(line, &before);
    self->field_count += size_of(line) > 0 && line.end[-1] == ':';
    self->last_semicolon_count += size_of(line) > 0 && line.end[-1] == ';';
    while (size_of(line) > 0 && line.end[-1] == ';')
        line.end--;
    if (size_of(line) == 0)
        line = (struct text){NO_STACK, &NO_STACK[strlen(NO_STACK)]};

    struct tc_thread_id thread = {0};
    take_id(&line, "process_", &thread.pid);
    take_id(&line, "thread_", &thread.tid);
    if (tc_thread_id_compare(thread, self->thread) != 0)
        TC_TRY(store_trie(self, err));
    self->thread = thread;
    if (self->trie == NULL)
        TC_TRY(tc_trie_create(NULL, &self->trie, err));
    return add_stack(self, line, round_weight(self, stack), err);
}

static enum tc_status read_line(struct reading *self, struct tc_error *err) {
    size_t size;
    TC_TRY(tc_window_want_line(&self->window, MAX_LINE_BYTES, &size, err));
    if (size > MAX_LINE_BYTES)
        return TC_FAIL(err, TC_LIMIT, "longer than %d bytes", MAX_LINE_BYTES);
    const uint64_t offset = tc_window_offset(&self->window);
    const char *begin = (const char *)self->window.next;
    const struct text whole = {begin, begin + size};
    const struct text line = trim(whole);
    self->window.next += size;
    if (holds_nothing(line))
        return TC_OK;
    struct stack_line stack;
    const bool has_return = memchr(line.begin, '\r', size_of(line)) != NULL;
    if (parse_line(whole, &stack) && !has_return)
        return read_stack(self, &stack, err);

    if (self->json_line == 0 && self->stack_count == 0 && opens_json(line))
        self->json_line = self->line_number;
    if (self->skipped_count++ > 0) {
        self->log->repairs.counts[TC_REPAIR_DAMAGE]++;
        return TC_OK;
    }
    tc_repairs_note(&self->log->repairs, TC_REPAIR_DAMAGE, offset);
    if (has_return)
        tc_error_set(&self->first_skip, TC_MALFORMED,
                     "a carriage return inside the line; end lines with LF or CRLF");
    else
        tc_error_set(&self->first_skip, TC_MALFORMED,
                     "a folded stack ends in a space and a number, not '%.*s'",
                     (int)tc_min(size_of(stack.number), QUOTED_BYTES), stack.number.begin);
    tc_error_prefix(&self->first_skip, "line %" PRIu64, self->line_number);
    return TC_OK;
}

static enum tc_status refuse_other_formats(const struct reading *self, struct tc_error *err) {
    const bool is_other =
        self->skipped_count > 0 && self->skipped_count + 2 * self->field_count > self->stack_count;
    if (is_other && self->json_line != 0)
        return TC_FAIL(err, TC_MALFORMED,
                       "line %" PRIu64 ": JSON begins here; remove the lines before it",
                       self->json_line);
    if (is_other)
        return TC_FAIL(err, TC_MALFORMED, "no known log, and most lines are no folded stacks: %s",
                       self->first_skip.text);
    if (self->last_semicolon_count > self->stack_count / 2)
        return TC_FAIL(err, TC_MALFORMED,
                       "most lines have '; ' before the number, as in llvm-xray's flame output, "
                       "which counts callees twice; convert the log itself");
    if (self->stack_count > 1 && self->two_number_count == self->stack_count)
        return TC_FAIL(
            err, TC_MALFORMED,
            "every line has two numbers, as in a differential flame graph; pass each side alone");
    return TC_OK;
}

static enum tc_status note_lines(struct tc_log *log, uint64_t count, const char *fate,
                                 const char *reason, struct tc_error *err) {
    if (count == 0)
        return TC_OK;
    const struct tc_omission omission = {count, tc_arena_format(&log->strings, "%s line%s %s (%s)",
                                                                tc_count_text(count).text,
                                                                tc_plural(count), fate, reason)};
    return omission.text == NULL ? TC_FAIL_NOMEM(err) : TC_PUSH(&log->omissions, omission, err);
}

static enum tc_status read_lines(struct reading *self, struct tc_error *err) {
    while (tc_window_remaining(&self->window) > 0) {
        self->line_number++;
        if (read_line(self, err) != TC_OK)
            return tc_error_prefix(err, "line %" PRIu64, self->line_number);
        tc_progress_advance(&self->progress, tc_window_offset(&self->window) - self->progress.done);
    }
    TC_TRY(refuse_other_formats(self, err));
    TC_TRY(note_lines(self->log, self->skipped_count, "skipped", self->first_skip.text, err));
    TC_TRY(note_lines(self->log, self->rounded_count, "rounded",
                      "weights are whole numbers; scale them up to keep their fractions", err));
    return store_trie(self, err);
}

static enum tc_status index_file(struct tc_log *log, const struct tc_work *work,
                                 struct tc_error *err) {
    struct reading reading = {
        .log = log,
        .billionths = BILLION / 2,
        .progress = {.work = work, .stage = "parsing", .total = log->input.size}};
    log->timer.hz = TC_NS_PER_SECOND;
    log->naming = TC_NAMED_BY_STORE;
    tc_window_seek(&reading.window, &log->input, 0, log->input.size);
    const enum tc_status status = read_lines(&reading, err);
    tc_progress_end(&reading.progress);
    tc_window_deinit(&reading.window);
    tc_trie_destroy(reading.trie);
    free(reading.previous.items);
    free(reading.known.items);
    return status;
}

const struct tc_reader tc_folded_reader = {
    .name = "folded stacks", .recognizes = recognizes, .index = index_file, .lacks_counts = true};
