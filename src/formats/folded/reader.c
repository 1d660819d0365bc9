/* Folded stacks: "process_3;thread_7;main;parse 1234", with self nanoseconds. The two prefixes are
 * optional. Blank lines and "# comments" are skipped; "#7" is a function. */
#include "event/reader.h"
#include "event/sums.h"

#include <ctype.h>
#include <inttypes.h>

enum { MAX_LINE_BYTES = 256 << 20 };

struct text {
    const char *begin, *end;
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
    uint64_t line_number, stack_count, two_number_count;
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

/* Cuts the last word off the line, with the space before it. */
static struct text take_last_word(struct text *line) {
    struct text word = {line->end, line->end};
    while (word.begin > line->begin && !isspace((unsigned char)word.begin[-1]))
        word.begin--;
    *line = trim((struct text){line->begin, word.begin});
    return word;
}

static bool parse_number(struct text word, uint64_t most, uint64_t *value) {
    const char *digit = word.begin;
    for (*value = 0; digit < word.end && isdigit((unsigned char)*digit); digit++) {
        if (*value > (most - (uint64_t)(*digit - '0')) / 10)
            return false;
        *value = 10 * *value + (uint64_t)(*digit - '0');
    }
    if (digit > word.begin && digit < word.end && *digit == '.')
        while (++digit < word.end && *digit == '0')
            ;
    return digit == word.end && size_of(word) > 0;
}

static bool recognizes(const uint8_t *head, size_t size) {
    const char *end = (const char *)head + size;
    if (size == 0 || memchr(head, '\0', size) != NULL)
        return false;
    for (const char *next = (const char *)head; next < end;) {
        const char *newline = memchr(next, '\n', (size_t)(end - next));
        if (newline == NULL && size > TC_HEAD_BYTES / 2)
            return true; /* a long stack */
        struct text line = trim((struct text){next, newline != NULL ? newline : end});
        if (!holds_nothing(line))
            return isdigit((unsigned char)take_last_word(&line).begin[0]) && size_of(line) > 0;
        next = newline != NULL ? newline + 1 : end;
    }
    return false;
}

/* Takes "thread_7;" and the like off the front of a stack that goes on after it. */
static void take_id(struct text *stack, const char *prefix, uint32_t *id) {
    struct text rest = *stack;
    const char *semicolon = memchr(rest.begin, ';', size_of(rest));
    uint64_t value;
    if (semicolon != NULL && skip_prefix(&rest, prefix) &&
        parse_number((struct text){rest.begin, semicolon}, UINT32_MAX, &value)) {
        *id = (uint32_t)value;
        stack->begin = semicolon + 1;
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

static enum tc_status read_stack(struct reading *self, struct text line, struct tc_error *err) {
    if (memchr(line.begin, '\r', size_of(line)) != NULL)
        return TC_FAIL(err, TC_MALFORMED,
                       "a carriage return inside the line; end lines with LF or CRLF");
    const struct text number = take_last_word(&line);
    uint64_t weight;
    if (size_of(line) == 0 || !parse_number(number, INT64_MAX, &weight))
        return TC_FAIL(err, TC_MALFORMED,
                       "a folded stack ends in a space and a whole number, not '%.*s'",
                       (int)tc_min(size_of(number), 40), number.begin);
    if (line.end[-1] == ';')
        return TC_FAIL(err, TC_MALFORMED,
                       "'; ' before the number is llvm-xray's flame output, which counts callees "
                       "twice; convert the log itself");
    struct text before = line;
    uint64_t other;
    self->two_number_count +=
        parse_number(take_last_word(&before), UINT64_MAX, &other) && size_of(before) > 0;
    self->stack_count++;

    struct tc_thread_id thread = {0};
    take_id(&line, "process_", &thread.pid);
    take_id(&line, "thread_", &thread.tid);
    if (tc_thread_id_compare(thread, self->thread) != 0)
        TC_TRY(store_trie(self, err));
    self->thread = thread;
    if (self->trie == NULL)
        TC_TRY(tc_trie_create(NULL, &self->trie, err));
    return add_stack(self, line, weight, err);
}

/* The line is lent until the next. */
static enum tc_status read_line(struct tc_window *window, struct text *line, struct tc_error *err) {
    const uint8_t *newline = NULL;
    for (size_t wanted = 1; newline == NULL; wanted = 2 * tc_window_available(window)) {
        if (wanted >= 2 * (size_t)MAX_LINE_BYTES)
            return TC_FAIL(err, TC_LIMIT, "longer than %d bytes", MAX_LINE_BYTES);
        TC_TRY(tc_window_want(window, tc_min(wanted, MAX_LINE_BYTES), err));
        newline = memchr(window->next, '\n', tc_window_available(window));
        if (newline == NULL && tc_window_available(window) == tc_window_remaining(window))
            newline = window->end - 1;
    }
    *line = trim((struct text){(const char *)window->next, (const char *)newline + 1});
    window->next = newline + 1;
    return TC_OK;
}

static enum tc_status read_lines(struct reading *self, struct tc_error *err) {
    while (tc_window_remaining(&self->window) > 0) {
        struct text line;
        self->line_number++;
        if (read_line(&self->window, &line, err) != TC_OK ||
            (!holds_nothing(line) && read_stack(self, line, err) != TC_OK))
            return tc_error_prefix(err, "line %" PRIu64, self->line_number);
        tc_progress_advance(&self->progress, tc_window_offset(&self->window) - self->progress.done);
    }
    if (self->stack_count > 1 && self->two_number_count == self->stack_count)
        return TC_FAIL(
            err, TC_MALFORMED,
            "every line has two numbers, as in a differential flame graph; pass each side alone");
    return store_trie(self, err);
}

static enum tc_status index_file(struct tc_log *log, const struct tc_work *work,
                                 struct tc_error *err) {
    struct reading reading = {
        .log = log, .progress = {.work = work, .stage = "parsing", .total = log->input.size}};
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
