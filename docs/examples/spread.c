/* A payload and a backend of one's own: the fastest and slowest call of each stack.
 *
 *     cc spread.c $(pkg-config --cflags --libs trieconv) -o spread
 *     ./spread LOG [PROGRAM]
 */
#include <inttypes.h>
#include <stdio.h>
#include <trieconv/trieconv.h>
#include <unistd.h>

/* A new payload is all zero, so zero has to mean "no calls yet". */
struct spread {
    bool any;
    uint64_t fastest_ns, slowest_ns;
};

static enum tc_status merge_spread(void *into, const void *from, struct tc_error *err) {
    (void)err;
    struct spread *sum = into;
    const struct spread *other = from;
    if (other->any && (!sum->any || other->fastest_ns < sum->fastest_ns))
        sum->fastest_ns = other->fastest_ns;
    if (other->slowest_ns > sum->slowest_ns)
        sum->slowest_ns = other->slowest_ns;
    sum->any |= other->any;
    return TC_OK;
}

static enum tc_status add_calls(const struct tc_step *ends, size_t count, struct tc_error *err) {
    for (size_t i = 0; i < count; i++) {
        const struct spread call = {true, ends[i].duration_ns, ends[i].duration_ns};
        merge_spread(tc_node_payload(ends[i].node), &call, err);
    }
    return TC_OK;
}

static enum tc_status write_spreads(const struct tc_profile *profile, struct tc_output *out,
                                    struct tc_error *err) {
    const struct tc_trie *trie = tc_profile_stacks(profile, 0)->trie;
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        const struct spread *spread = tc_node_payload(walk.node);
        if (!walk.leaving)
            tc_output_format(out, "%*s%s: %" PRIu64 " to %" PRIu64 " ns\n",
                             2 * (int)(walk.node->depth - 1), "",
                             tc_profile_function(profile, walk.node->function)->label,
                             spread->fastest_ns, spread->slowest_ns);
    }
    return tc_output_check(out, err);
}

static const struct tc_payload_ops spread_payload = {
    .size = sizeof(struct spread), .add = add_calls, .merge = merge_spread};

static const struct tc_backend spread_backend = {
    .name = "spread", .payload = &spread_payload, .write = write_spreads};

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: spread LOG [PROGRAM]\n", stderr);
        return 2;
    }
    const char *log = argv[1];
    const struct tc_map_file program = {.path = argv[2]};
    const struct tc_trace_options sources = {
        .logs = &log, .log_count = 1, .maps = &program, .map_count = argc > 2};

    struct tc_error err;
    struct tc_trace *trace = NULL;
    struct tc_profile *profile = NULL;
    struct tc_output *out = NULL;
    const bool done =
        tc_trace_open(&sources, &trace, &err) == TC_OK &&
        tc_profile_create(trace, &spread_backend, NULL, &profile, &err) == TC_OK &&
        tc_output_create_descriptor(STDOUT_FILENO, "standard output", &out, &err) == TC_OK &&
        tc_profile_write(profile, out, &err) == TC_OK && tc_output_finish(out, &err) == TC_OK;
    if (!done)
        fprintf(stderr, "spread: %s\n", err.text);
    tc_output_destroy(out);
    tc_profile_destroy(profile);
    tc_trace_close(trace);
    return done ? 0 : 1;
}
