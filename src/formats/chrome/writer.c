/* The Chrome timeline: events, totals tracks if wanted, and the dictionary of stack frames, which
 * is the trie with each node under its index. */
#include "formats/chrome/writer.h"

#include <stdlib.h>

/* The payload is a path's longest call, which tells whether the granularity leaves it any event. */
static uint64_t *longest_ns(const struct tc_node *node) {
    return tc_node_payload(node);
}

static enum tc_status add_longest(const struct tc_step *ends, size_t count, struct tc_error *err) {
    (void)err;
    for (size_t i = 0; i < count; i++)
        *longest_ns(ends[i].node) = tc_max(*longest_ns(ends[i].node), ends[i].duration_ns);
    return TC_OK;
}

static enum tc_status merge_longest(void *into, const void *from, struct tc_error *err) {
    (void)err;
    *(uint64_t *)into = tc_max(*(uint64_t *)into, *(const uint64_t *)from);
    return TC_OK;
}

static void write_frames(const struct tc_profile *profile, const struct tc_chrome_totals *totals,
                         struct tc_output *out) {
    const uint64_t granularity_ns = tc_profile_options(profile)->granularity_ns;
    const char *separator = "\n\"";
    for (struct tc_walk walk = tc_walk_start(tc_merged_trie(profile)); tc_walk_next(&walk);) {
        const struct tc_node *node = walk.node;
        walk.leaving |= *longest_ns(node) < granularity_ns;
        if (walk.leaving)
            continue;
        tc_output_string(out, separator);
        tc_output_number(out, node->index);
        tc_output_string(out, "\":{\"name\":\"");
        tc_write_label(profile, node->function, out);
        if (node->depth > 1) {
            tc_output_string(out, "\",\"parent\":\"");
            tc_output_number(out, node->parent->index);
        }
        tc_output_string(out, "\"}");
        separator = ",\n\"";
    }
    for (size_t i = 0; i < totals->count; i++) {
        tc_output_format(out, "%st%zu\":{\"name\":\"Total %s\"}", separator, i,
                         tc_profile_function(profile, totals->rows[i].function)->label);
        separator = ",\n\"";
    }
}

static enum tc_status write_chrome(const struct tc_profile *profile, struct tc_output *out,
                                   struct tc_error *err) {
    const struct tc_options *options = tc_profile_options(profile);
    struct tc_chrome_totals totals = {0};
    tc_chrome_begin(profile, true, out);
    TC_TRY(tc_chrome_write_calls(profile, out, err));
    if (options->totals)
        TC_TRY(tc_chrome_write_totals(profile, options->events, &totals, out, err));
    tc_output_string(out, TC_CHROME_BEGIN_FRAMES);
    if (options->events == TC_EVENTS_DURATION)
        write_frames(profile, &totals, out);
    free(totals.rows);
    tc_chrome_end(profile, out);
    return TC_OK;
}

static const struct tc_payload_ops longest_call = {
    .size = sizeof(uint64_t), .add = add_longest, .merge = merge_longest};

const struct tc_backend tc_chrome_backend = {
    .name = "chrome",
    .summary = "Chrome trace JSON, for Perfetto, DevTools and chrome://tracing",
    .traits = TC_WRITES_TIMELINE | TC_PAYLOADS_FOR_GRANULARITY,
    .viewer = {.depth = 512, .bytes = 512 << 20},
    .payload = &longest_call,
    .escape = tc_chrome_escape_name,
    .write = write_chrome,
};
