/* Written from the formats' descriptions, and shares no code with the readers. */
#include "support/encode.h"

#include <stdlib.h>

enum { VERSION_1_BUFFER_BYTES = 512, GARBAGE = 0xaa };
enum {
    NEW_BUFFER,
    END_OF_BUFFER,
    NEW_CPU,
    TSC_WRAP,
    WALL_TIME,
    CUSTOM,
    ARGUMENT,
    EXTENTS,
    TYPED,
    PID
};

struct encoder {
    struct encoding as;
    struct tc_output *file, *buffer; /* `buffer` is NULL between FDR buffers */
    uint64_t pid, tid, ticks;
};

static size_t size_of(const struct tc_output *out) {
    size_t size;
    tc_output_text(out, &size);
    return size;
}

static void put(const struct encoder *self, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        const uint8_t byte = (uint8_t)(value >> 8 * (self->as.big_endian ? size - 1 - i : i));
        tc_output_bytes(self->buffer != NULL ? self->buffer : self->file, &byte, 1);
    }
}

static void pad(const struct encoder *self, size_t size) {
    while (size-- > 0)
        put(self, GARBAGE, 1);
}

/* Fields are pairs of value and size, ended by a size of 0. */
static void put_metadata(const struct encoder *self, unsigned kind, const uint64_t *fields) {
    size_t used = 1;
    put(self, self->as.big_endian ? 0x80 + kind : 2 * kind + 1, 1);
    for (; fields[1] != 0; fields += 2) {
        put(self, fields[0], fields[1]);
        used += fields[1];
    }
    pad(self, 16 - used);
}

#define METADATA(self, kind, ...)                                                                  \
    put_metadata((self), (kind), (const uint64_t[]){__VA_ARGS__, 0, 0})

static void close_buffer(struct encoder *self) {
    if (self->buffer == NULL)
        return;
    if (self->as.version == 1) {
        METADATA(self, END_OF_BUFFER, 0, 0);
        cr_assert_leq(size_of(self->buffer), VERSION_1_BUFFER_BYTES);
        pad(self, VERSION_1_BUFFER_BYTES - size_of(self->buffer));
    }
    struct tc_output *buffer = self->buffer;
    self->buffer = NULL;
    if (self->as.version > 1)
        METADATA(self, EXTENTS, size_of(buffer), 8);
    tc_output_bytes(self->file, tc_output_text(buffer, NULL), size_of(buffer));
    tc_output_destroy(buffer);
}

/* Returns the step to log for an event at `ticks`. */
static uint64_t advance(struct encoder *self, uint64_t ticks) {
    if (self->buffer == NULL) {
        const uint64_t hz = self->as.true_hz;
        self->buffer = new_buffer();
        METADATA(self, NEW_BUFFER, self->tid, 4);
        METADATA(self, WALL_TIME, hz ? ticks / hz : 0, 8, hz ? ticks % hz * 1000000 / hz : 0, 4);
        if (self->as.version >= 3)
            METADATA(self, PID, self->pid, 4);
        METADATA(self, NEW_CPU, 0, 2, ticks, 8);
        self->ticks = ticks;
    } else if (ticks - self->ticks > UINT32_MAX) {
        METADATA(self, TSC_WRAP, ticks, 8);
        self->ticks = ticks;
    }
    return ticks - self->ticks;
}

static void put_basic_thread(const struct encoder *self) {
    put(self, self->tid, 4);
    put(self, self->as.version >= 3 ? self->pid : GARBAGE, 4);
}

static void put_function(struct encoder *self, uint64_t kind, uint64_t function, uint64_t ticks) {
    if (self->as.fdr) {
        const uint64_t step = advance(self, ticks);
        put(self, self->as.big_endian ? kind << 28 | function : function << 4 | kind << 1, 4);
        put(self, step, 4);
        self->ticks = ticks;
        return;
    }
    put(self, 0, 3);
    put(self, kind, 1);
    put(self, function, 4);
    put(self, ticks, 8);
    put_basic_thread(self);
    pad(self, 8);
}

static void put_argument(const struct encoder *self, uint64_t function, uint64_t value) {
    if (self->as.fdr) {
        METADATA(self, ARGUMENT, value, 8);
        return;
    }
    put(self, 1, 2);
    pad(self, 2);
    put(self, function, 4);
    put_basic_thread(self);
    put(self, value, 8);
    pad(self, 8);
}

static void put_call(struct encoder *self, const char *word, uint64_t ticks) {
    char *rest;
    const uint64_t function = strtoull(word + 1, &rest, 10);
    /* Old FDR runtimes log a plain entry before an argument. */
    const bool announces = *rest == '(' && !(self->as.fdr && self->as.version <= 3);
    put_function(self, announces ? 3 : (word[0] == '-') + 2U * (word[0] == '~'), function, ticks);
    while (*rest == '(' || *rest == ',')
        put_argument(self, function, strtoull(rest + 1, &rest, 10));
}

static void put_event(struct encoder *self, const char *word, uint64_t ticks) {
    char *data;
    const uint64_t type = strtoull(word, &data, 10);
    const bool typed = *data == ':';
    const char *payload = typed ? data + 1 : word;
    const size_t size = strcspn(payload, "@");
    const uint64_t step = advance(self, ticks);
    if (self->as.version >= 5) {
        METADATA(self, typed ? TYPED : CUSTOM, size, 4, step, 4, type, 2);
        self->ticks = ticks;
    } else {
        METADATA(self, typed ? TYPED : CUSTOM, size, 4, ticks, 8, type, 2);
    }
    tc_output_bytes(self->buffer, payload, size);
}

static void put_word(struct encoder *self, const char *word) {
    const char *at = strchr(word, '@');
    if (word[0] == '?') {
        pad(self, self->as.fdr ? 8 : 32);
    } else if (at == NULL) {
        close_buffer(self);
        char *rest;
        const uint64_t first = strtoull(word, &rest, 10);
        self->pid = *rest == '/' ? first : self->pid;
        if (word[0] != '|')
            self->tid = *rest == '/' ? strtoull(rest + 1, NULL, 10) : first;
    } else if (word[0] == '!') {
        put_event(self, word + 1, strtoull(at + 1, NULL, 10));
    } else {
        put_call(self, word, strtoull(at + 1, NULL, 10));
    }
}

const char *encode(struct encoding encoding, const char *script) {
    struct encoder self = {.as = encoding, .file = new_buffer(), .pid = 1, .tid = 1};
    put(&self, encoding.version, 2);
    put(&self, encoding.fdr, 2);
    put(&self, 3, 4);
    put(&self, encoding.hz, 8);
    put(&self, VERSION_1_BUFFER_BYTES, 8);
    pad(&self, 8);
    char *words = strdup(script);
    char *rest = words;
    for (const char *word; (word = strsep(&rest, " ")) != NULL;)
        if (word[0] != '\0')
            put_word(&self, word);
    free(words);
    close_buffer(&self);
    const char *path = write_file(tc_output_text(self.file, NULL), size_of(self.file));
    tc_output_destroy(self.file);
    return path;
}

const char *basic(const char *script) {
    return encode((struct encoding){.version = 3, .hz = GIGAHERTZ}, script);
}

const char *fdr(const char *script) {
    return encode((struct encoding){.fdr = true, .version = 5, .hz = GIGAHERTZ}, script);
}

enum { DEEPEST = 7, FUNCTIONS = 3, STRAY_FUNCTION = 9 };
enum { TIME_BACK, STRAY_EXIT, THROW, NO_ENTRY, ODDITIES };

struct program {
    struct tc_output *script;
    uint64_t open[DEEPEST];
    size_t depth;
    uint64_t ticks;
};

static void random_step(struct program *self, uint64_t oddity, bool may_enter) {
    self->ticks += random_below(4) * random_below(700);
    const uint64_t at = self->ticks - (oddity == TIME_BACK ? random_below(900) : 0);
    if (oddity == STRAY_EXIT) {
        tc_output_format(self->script, "-%d@%" PRIu64 " ", STRAY_FUNCTION, at);
    } else if (oddity == THROW) {
        self->depth -= tc_min(self->depth, 2);
    } else if (self->depth == 0 || (may_enter && self->depth < DEEPEST && random_below(2) == 0)) {
        const uint64_t function = self->open[self->depth++] = 1 + random_below(FUNCTIONS);
        if (oddity != NO_ENTRY)
            tc_output_format(self->script, "+%" PRIu64 "%s@%" PRIu64 " ", function,
                             random_below(20) == 0 ? "(5)" : "", at);
    } else {
        tc_output_format(self->script, "%c%" PRIu64 "@%" PRIu64 " ", random_below(9) ? '-' : '~',
                         self->open[--self->depth], at);
    }
}

const char *random_script(size_t events, bool irregular) {
    struct program self = {.script = new_buffer(), .ticks = 1000};
    for (size_t i = 0; i < events || (self.depth > 0 && !irregular); i++) {
        if (random_below(500) == 0)
            tc_output_string(self.script, "| ");
        random_step(&self, irregular ? random_below(tc_max(events / 10, 12)) : ODDITIES,
                    i < events);
    }
    return text_of(self.script);
}
