/* usage: score LOG TRUTH [PROGRAM]
 *
 * Prints the percentage of calls that have the same stack in both, then the size of each trie.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <trieconv/trieconv.h>

struct calls {
    uint64_t *node_hashes; /* of each node's stack */
    uint64_t *hashes;      /* of each call's stack, in order of begin */
    size_t count, node_count;
    uint32_t depth;
};

static void require(bool condition, const char *problem) {
    if (!condition) {
        fprintf(stderr, "score: %s\n", problem);
        exit(1);
    }
}

static uint64_t extend_hash(uint64_t hash, const char *label) {
    do {
        hash = (hash ^ (unsigned char)*label) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    } while (*label++ != '\0');
    return hash;
}

static enum tc_status add_chunk(void *context, const struct tc_chunk *chunk, struct tc_error *err) {
    (void)err;
    struct calls *calls = context;
    for (size_t i = 0; i < chunk->step_count; i++)
        if (chunk->steps[i].kind == TC_STEP_BEGIN)
            calls->hashes[calls->count++] = calls->node_hashes[chunk->steps[i].node->index];
    return TC_OK;
}

static struct calls read_calls(const char *log, const char *program, bool plain) {
    static const struct tc_backend backend = {
        .name = "score", .traits = TC_WRITES_TIMELINE | TC_KEEPS_THREADS | TC_KEEPS_IDS};
    const struct tc_trace_options sources = {.logs = &log,
                                             .log_count = 1,
                                             .maps = &(struct tc_map_file){.path = program},
                                             .map_count = program != NULL};
    struct tc_error err;
    struct tc_trace *trace = NULL;
    struct tc_profile *profile = NULL;
    require(tc_trace_open(&sources, &trace, &err) == TC_OK &&
                tc_profile_create(
                    trace, &backend,
                    &(struct tc_options){.no_inference = plain, .tail_calls = TC_TAIL_CALLS_FLAT},
                    &profile, &err) == TC_OK,
            err.text);

    const struct tc_trie *trie = tc_profile_stacks(profile, 0)->trie;
    struct calls calls = {.node_count = tc_trie_node_count(trie)};
    calls.node_hashes = calloc(calls.node_count + 1, sizeof *calls.node_hashes);
    require(calls.node_hashes != NULL, "out of memory");
    size_t expected = 0;
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        const struct tc_node *node = walk.node;
        if (walk.leaving)
            continue;
        calls.node_hashes[node->index] =
            extend_hash(calls.node_hashes[node->parent->index],
                        tc_profile_function(profile, node->function)->label);
        expected += node->calls;
        if (node->depth > calls.depth)
            calls.depth = node->depth;
    }
    require(expected > 0, "a log has no calls");
    calls.hashes = calloc(expected, sizeof *calls.hashes);
    require(calls.hashes != NULL, "out of memory");
    require(tc_timeline_visit(profile, add_chunk, &calls, &err) == TC_OK, err.text);
    free(calls.node_hashes);
    tc_profile_destroy(profile);
    tc_trace_close(trace);
    return calls;
}

int main(int argc, char **argv) {
    require(argc == 3 || argc == 4, "usage: score LOG TRUTH [PROGRAM]");
    const struct calls log = read_calls(argv[1], argv[3], false);
    const struct calls truth = read_calls(argv[2], argv[3], true);
    require(log.count == truth.count, "the logs differ in their number of calls");
    size_t right = 0;
    for (size_t i = 0; i < log.count; i++)
        right += log.hashes[i] == truth.hashes[i];
    printf("%.2f%% nodes %zu depth %" PRIu32 " true-nodes %zu true-depth %" PRIu32 "\n",
           100.0 * (double)right / (double)log.count, log.node_count, log.depth, truth.node_count,
           truth.depth);
    free(log.hashes);
    free(truth.hashes);
    return 0;
}
