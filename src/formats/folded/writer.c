/* Folded stacks: "thread_7;main;parse 1234", a line per path with its self time or its calls. */
#include "formats/folded/writer.h"

#include "base/bounds.h"
#include "io/text.h"

#include <inttypes.h>

/* The format has no escapes. A semicolon would split the frame, and flamegraph.pl takes a last word
 * of digits for the first count of a differential line. */
void tc_folded_escape(struct tc_output *out, const char *name, size_t size) {
    static const struct tc_spelling frame = {.printable = {[';'] = ":"}, .byte_prefix = "\\x"};
    size_t end = size;
    while (end > 0 && name[end - 1] == ' ')
        end--;
    size_t number = end;
    while (number > 0 && name[number - 1] != '\0' &&
           strchr("0123456789.", name[number - 1]) != NULL)
        number--;
    const bool ends_in_number = number > 0 && number < end && name[number - 1] == ' ';
    tc_text_escape(out, name, ends_in_number ? number - 1 : size, &frame);
    if (ends_in_number) {
        tc_output_string(out, "_");
        tc_output_bytes(out, name + number, size - number);
    }
}

static const struct tc_function *function_of(const struct tc_folding *folding,
                                             const struct tc_node *node) {
    return folding->functions != NULL ? &folding->functions[node->function]
                                      : tc_profile_function(folding->profile, node->function);
}

void tc_folded_measure(const struct tc_folding *folding, const struct tc_trie *trie,
                       struct tc_deep_stacks *deep) {
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        uint64_t weights[2] = {0};
        if (!walk.leaving && walk.node->depth > TC_DEEP_STACK)
            folding->weigh(walk.node, folding->weight, weights);
        tc_deep_stacks_add(deep, &walk, function_of(folding, walk.node)->label_size + 1,
                           weights[0] > 0 || weights[1] > 0);
    }
}

enum tc_status tc_folded_write_paths(const struct tc_folding *folding, const struct tc_trie *trie,
                                     struct tc_output *path, struct tc_output *out,
                                     struct tc_error *err) {
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        const struct tc_function *function = function_of(folding, walk.node);
        if (walk.leaving) {
            tc_output_truncate(path, tc_output_buffered(path) - function->label_size - 1);
            continue;
        }
        tc_output_bytes(path, function->label, function->label_size);
        uint64_t weights[2] = {0};
        const size_t count = folding->weigh(walk.node, folding->weight, weights);
        if (weights[0] > 0 || weights[1] > 0) {
            tc_output_bytes(out, path->begin, tc_output_buffered(path));
            for (size_t i = 0; i < count; i++) {
                tc_output_string(out, " ");
                tc_output_number(out, weights[i]);
            }
            tc_output_string(out, "\n");
        }
        tc_output_string(path, ";");
        TC_TRY(tc_output_check(path, err));
        TC_TRY(tc_output_check(out, err));
    }
    return TC_OK;
}

size_t tc_folded_weigh(const struct tc_node *node, enum tc_weight weight, uint64_t *weights) {
    weights[0] = weight == TC_WEIGHT_COUNT ? node->calls : tc_node_self_ns(node);
    return 1;
}

static enum tc_status write_folded(const struct tc_profile *profile, struct tc_output *out,
                                   struct tc_error *err) {
    const struct tc_folding folding = {profile, NULL, tc_profile_options(profile)->weight,
                                       tc_folded_weigh};
    struct tc_deep_stacks deep = {0};
    for (size_t i = 0; i < tc_profile_stacks_count(profile); i++)
        tc_folded_measure(&folding, tc_profile_stacks(profile, i)->trie, &deep);
    TC_TRY(tc_deep_stacks_check(&deep, err));
    struct tc_output *path;
    TC_TRY(tc_output_create_memory(&path, err));
    enum tc_status status = TC_OK;
    for (size_t i = 0; i < tc_profile_stacks_count(profile) && status == TC_OK; i++) {
        const struct tc_stacks *stacks = tc_profile_stacks(profile, i);
        const bool has_thread = stacks->thread != NULL && !stacks->thread->unknown;
        tc_output_truncate(path, 0);
        if (has_thread && tc_has_several_processes(profile))
            tc_output_format(path, "process_%" PRIu32 ";", stacks->thread->pid);
        if (has_thread)
            tc_output_format(path, "thread_%" PRIu32 ";", stacks->thread->tid);
        status = tc_folded_write_paths(&folding, stacks->trie, path, out, err);
    }
    tc_output_destroy(path);
    return status;
}

const struct tc_backend tc_folded_backend = {
    .name = "folded",
    .summary = "folded stacks of self time, for flamegraph.pl",
    .traits = TC_KEEPS_THREADS,
    .escape = tc_folded_escape,
    .write = write_folded,
};
