/* What plain and differential folded stacks share. */
#ifndef TC_FORMATS_FOLDED_WRITER_H
#define TC_FORMATS_FOLDED_WRITER_H

#include "analysis/deep_stacks.h"
#include "backend/writing.h"

tc_escape_fn tc_folded_escape;

/* Sets one or two weights, and returns how many. */
typedef size_t tc_weigh_fn(const struct tc_node *node, enum tc_weight weight, uint64_t *weights);
tc_weigh_fn tc_folded_weigh;

struct tc_folding {
    const struct tc_profile *profile;    /* names the functions, */
    const struct tc_function *functions; /* unless these do */
    enum tc_weight weight;
    tc_weigh_fn *weigh;
};

void tc_folded_measure(const struct tc_folding *folding, const struct tc_trie *trie,
                       struct tc_deep_stacks *deep);
/* Writes a line for each path that has any weight. `path` is a memory output with the lines'
 * prefix. */
enum tc_status tc_folded_write_paths(const struct tc_folding *folding, const struct tc_trie *trie,
                                     struct tc_output *path, struct tc_output *out,
                                     struct tc_error *err);

#endif
