/* A reader of one's own, and a payload that takes whole calls: for each stack, the self time of the
 * calls whose argument is at least some number. Each line of standard input is an event:
 *
 *     TID NANOSECONDS enter NAME ARGUMENT
 *     TID NANOSECONDS exit NAME
 *
 *     cc reader.c $(pkg-config --cflags --libs trieconv) -o reader
 *     ./reader LEAST_ARGUMENT < events.txt
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trieconv/trieconv.h>
#include <unistd.h>

static enum tc_status read_event(const char *line, struct tc_feed *feed, struct tc_error *err) {
    uint32_t tid;
    uint64_t ns;
    uint64_t argument;
    char kind[8];
    char name[256];
    const int fields = sscanf(line, "%" SCNu32 " %" SCNu64 " %7s %255s %" SCNu64, &tid, &ns, kind,
                              name, &argument);
    const bool is_entry = fields >= 4 && strcmp(kind, "enter") == 0;
    if (!is_entry && (fields != 4 || strcmp(kind, "exit") != 0))
        return tc_error_set(err, TC_MALFORMED, "neither an entry nor an exit");
    uint32_t function;
    if (tc_feed_function(feed, name, &function, err) != TC_OK ||
        tc_feed_thread(feed, 1, tid, NULL, err) != TC_OK)
        return err->code;
    return is_entry ? tc_feed_enter(feed, ns, function, &argument, fields == 5, err)
                    : tc_feed_exit(feed, ns, function, err);
}

static enum tc_status read_events(void *file, struct tc_feed *feed, struct tc_error *err) {
    char line[512];
    for (unsigned number = 1; fgets(line, sizeof line, file) != NULL; number++)
        if (read_event(line, feed, err) != TC_OK)
            return tc_error_prefix(err, "line %u", number);
    return ferror(file) ? tc_error_set(err, TC_IO, "cannot read") : TC_OK;
}

static enum tc_status add_call(void *least, const struct tc_call *call, struct tc_error *err) {
    (void)err;
    if (call->argument_count > 0 && call->arguments[0] >= *(const uint64_t *)least)
        *(uint64_t *)tc_node_payload(call->node) += call->self_ns;
    return TC_OK;
}

static enum tc_status merge_times(void *into, const void *from, struct tc_error *err) {
    (void)err;
    *(uint64_t *)into += *(const uint64_t *)from;
    return TC_OK;
}

static enum tc_status write_times(const struct tc_profile *profile, struct tc_output *out,
                                  struct tc_error *err) {
    for (struct tc_walk walk = tc_walk_start(tc_profile_stacks(profile, 0)->trie);
         tc_walk_next(&walk);)
        if (!walk.leaving)
            tc_output_format(
                out, "%*s%s: %" PRIu64 " of %" PRIu64 " ns\n", 2 * (int)(walk.node->depth - 1), "",
                tc_profile_function(profile, walk.node->function)->label,
                *(const uint64_t *)tc_node_payload(walk.node), tc_node_self_ns(walk.node));
    return tc_output_check(out, err);
}

static const struct tc_payload_ops payload = {
    .size = sizeof(uint64_t), .add_call = add_call, .merge = merge_times};

static const struct tc_backend backend = {
    .name = "large calls", .payload = &payload, .write = write_times};

int main(int argc, char **argv) {
    uint64_t least = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    const struct tc_source events = {
        .name = "standard input", .read = read_events, .context = stdin};
    const struct tc_trace_options sources = {.sources = &events, .source_count = 1};
    const struct tc_options options = {.payload_context = &least};

    struct tc_error err;
    struct tc_profile *profile = NULL;
    struct tc_output *out = NULL;
    const bool done =
        tc_profile_open(&sources, &backend, &options, &profile, &err) == TC_OK &&
        tc_output_create_descriptor(STDOUT_FILENO, "standard output", &out, &err) == TC_OK &&
        tc_profile_write(profile, out, &err) == TC_OK && tc_output_finish(out, &err) == TC_OK;
    if (!done)
        fprintf(stderr, "reader: %s\n", err.text);
    for (size_t i = 0; done && tc_profile_notice(profile, i) != NULL; i++)
        fprintf(stderr, "reader: %s\n", tc_profile_notice(profile, i));
    tc_output_destroy(out);
    tc_profile_destroy(profile);
    return done ? 0 : 1;
}
