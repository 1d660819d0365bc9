/* The target for the sampled index: tc_profile_open, which guesses at a large basic-mode log, gives
 * what a full index gives. Such a log is too large to mutate, so the input is a recipe for one. */
#include "formats/xray/basic_runs.h"
#include "io/output.h"
#include "laws.h"

enum {
    LOG_BYTES = 1100 << 10,
    LONG_LOG_BYTES = 2200 << 10, /* two of the index's blocks */
    FLUSH_RECORDS = TC_FLUSH_BYTES / TC_BASIC_RECORD_BYTES,
    THREADS = 4,
    DEPTH = 4,
};

/* What the recipe says of some records of one thread. The last may be followed by an oddity. */
struct stretch {
    uint8_t thread, length, pace, oddity;
};

enum oddity { DAMAGE = 1, ZEROS, ARGUMENT, HEADER, STEP_BACK, REPEAT, LOST_RECORD, WILD_TIME };

struct writing {
    struct tc_output *log;
    uint64_t ticks;
    uint32_t record_counts[THREADS];
};

static void put_words(struct tc_output *log, uint64_t a, uint64_t b, uint64_t c) {
    const uint64_t record[] = {htole64(a), htole64(b), htole64(c), 0};
    tc_output_bytes(log, record, sizeof record);
}

static void put_header(struct tc_output *log) {
    put_words(log, UINT64_C(3) << 32 | 3, 2000000000, 0);
}

/* The last thread is in a process of its own. */
static uint64_t ids_of(unsigned thread) {
    return (uint64_t)(1 + thread / (THREADS - 1)) << 32 | (1 + thread);
}

/* Each thread goes down to DEPTH and up again, over and over. */
static void put_function(struct writing *self, unsigned thread, uint64_t ticks) {
    const uint64_t phase = self->record_counts[thread]++ % (2 * DEPTH);
    const uint64_t is_exit = phase >= DEPTH;
    const uint64_t function = is_exit ? 2 * DEPTH - phase : 1 + phase;
    put_words(self->log, function << 32 | is_exit << 24, ticks, ids_of(thread));
}

/* As both sides of a fork flush them. */
static void repeat_records(struct tc_output *log, size_t count) {
    const size_t size = tc_min(count * TC_BASIC_RECORD_BYTES, bytes_of(log).size);
    REQUIRE(tc_output_reserve(log, size) != NULL); /* so that the bytes stay where they are */
    tc_output_bytes(log, log->next - size, size);
}

static void put_oddity(struct writing *self, unsigned thread, struct stretch stretch) {
    switch (stretch.oddity) {
    case DAMAGE:
        put_words(self->log, UINT64_MAX, self->ticks, ids_of(thread));
        break;
    case ZEROS:
        put_words(self->log, 0, 0, 0);
        break;
    case ARGUMENT:
        put_words(self->log, UINT64_C(1) << 32 | 3 << 24, self->ticks, ids_of(thread));
        put_words(self->log, UINT64_C(1) << 32 | 1, ids_of(thread), stretch.pace);
        break;
    case HEADER:
        put_header(self->log);
        break;
    case STEP_BACK:
        self->ticks -= stretch.pace;
        break;
    case REPEAT:
        repeat_records(self->log, stretch.pace);
        break;
    case LOST_RECORD:
        self->record_counts[thread]++;
        break;
    case WILD_TIME:
        put_function(self, thread, self->ticks << 40);
        break;
    default:
        break;
    }
}

/* Half of the lengths are whole flushes. */
static void put_stretch(struct writing *self, struct stretch stretch) {
    const unsigned thread = stretch.thread % THREADS;
    const size_t count =
        stretch.length < 128 ? stretch.length : FLUSH_RECORDS * (1 + (size_t)stretch.length % 8);
    for (size_t i = 0; i < count; i++)
        put_function(self, thread, self->ticks += stretch.pace % 4);
    put_oddity(self, thread, stretch);
}

/* Plain flushes of the first thread make up the size. */
static struct tc_output *follow_recipe(struct bytes recipe) {
    const uint64_t first_ticks =
        one_in(2) ? 1000000 : 5000000000; /* only that can be a fine clock's */
    struct writing writing = {create_buffer(), first_ticks, {0}};
    const size_t size = one_in(8) ? LONG_LOG_BYTES : LOG_BYTES;
    put_header(writing.log);
    for (size_t at = 0; bytes_of(writing.log).size < size; at += sizeof(struct stretch)) {
        struct stretch stretch = {.length = 128, .pace = 1};
        if (at + sizeof stretch <= recipe.size)
            memcpy(&stretch, recipe.data + at, sizeof stretch);
        put_stretch(&writing, stretch);
    }
    return writing.log;
}

/* The output and the notices. Destroys the profile. */
static struct tc_output *describe(struct tc_profile *profile) {
    struct tc_output *out = create_buffer();
    REQUIRE(tc_profile_write(profile, out, &(struct tc_error){0}) == TC_OK);
    for (size_t i = 0; tc_profile_notice(profile, i) != NULL; i++)
        tc_output_string(out, tc_profile_notice(profile, i));
    tc_profile_destroy(profile);
    return out;
}

void fuzz_sampled(struct bytes input) {
    static const char *const formats[] = {"info", "folded", "account-json"};
    struct tc_output *log = follow_recipe(input);
    const struct memory_file file = memory_file_open(bytes_of(log));
    const struct tc_trace_options sources = {
        .logs = &(const char *){file.path}, .log_count = 1, .jobs = one_in(8) ? 2 : 1};
    const struct tc_backend *backend = tc_backend_find(formats[choose_below(TC_COUNT(formats))]);
    const struct tc_options options = {.no_inference = !one_in(4),
                                       .filter.to_ns = one_in(4) ? choose_below(20000) : 0};
    struct tc_error err;
    struct tc_trace *trace;
    struct tc_profile *indexed;
    struct tc_profile *sampled;
    REQUIRE(tc_trace_open(&sources, &trace, &err) == TC_OK);
    const enum tc_status status = tc_profile_create(trace, backend, &options, &indexed, &err);
    REQUIRE(tc_profile_open(&sources, backend, &options, &sampled, &err) == status);
    if (succeeded(status, &err)) {
        struct tc_output *expected = describe(indexed);
        struct tc_output *actual = describe(sampled);
        REQUIRE(are_equal(bytes_of(actual), bytes_of(expected)));
        tc_output_destroy(actual);
        tc_output_destroy(expected);
    }
    tc_trace_close(trace);
    memory_file_close(&file);
    tc_output_destroy(log);
}
