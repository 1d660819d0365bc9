#include "support/encode.h"

#include <stdlib.h>

SUITE(trie);

/* A payload that owns memory: a count kept on the heap. */
static enum tc_status merge_boxes(void *into, const void *from, struct tc_error *err) {
    uint64_t **box = into;
    const uint64_t *const *other = from;
    if (*other == NULL)
        return TC_OK;
    *box = *box != NULL ? *box : calloc(1, sizeof **box);
    if (*box == NULL)
        return tc_error_set(err, TC_NOMEM, "no box");
    **box += **other;
    return TC_OK;
}

static void free_box(void *payload) {
    free(*(uint64_t **)payload);
}

static const struct tc_payload_ops boxes = {
    .size = sizeof(uint64_t *), .merge = merge_boxes, .deinit = free_box};

static struct tc_trie *new_trie(const struct tc_payload_ops *payload) {
    struct tc_trie *trie = NULL;
    require_ok(tc_trie_create(payload, &trie, &last_error));
    return trie;
}

/* Each letter of `path` is a function. */
static struct tc_node *add(struct tc_trie *trie, const char *path, uint64_t ns) {
    struct tc_node *node = tc_trie_root(trie);
    for (; *path != '\0'; path++)
        require_ok(tc_trie_child(trie, node, (uint32_t)*path, &node, &last_error));
    node->calls += ns > 0;
    node->total_ns += ns;
    return node;
}

Test(trie, a_merge_adds_tallies_and_payloads_and_shares_nothing) {
    struct tc_trie *into = new_trie(&boxes);
    struct tc_trie *from = new_trie(&boxes);
    add(into, "a", 10);
    add(from, "a", 30);
    const uint64_t *seven = &(uint64_t){7};
    require_ok(merge_boxes(tc_node_payload(add(from, "ab", 5)), &seven, &last_error));
    require_ok(tc_trie_merge(into, from, &last_error));
    require_ok(tc_trie_merge(into, from, &last_error));
    tc_trie_destroy(from);
    cr_assert_eq(tc_trie_node_count(into), 3);
    cr_assert_eq(add(into, "a", 0)->calls, 3);
    cr_assert_eq(tc_node_self_ns(add(into, "a", 0)), 60);
    cr_assert_eq(**(uint64_t **)tc_node_payload(add(into, "ab", 0)), 14);
    tc_trie_destroy(into);
}

Test(trie, self_time_is_never_negative) {
    struct tc_trie *trie = new_trie(NULL);
    add(trie, "ab", 7);
    cr_assert_eq(tc_node_self_ns(add(trie, "a", 5)), 0);
    tc_trie_destroy(trie);
}

Test(trie, a_merge_refuses_another_payload_and_an_overflow) {
    struct tc_trie *plain = new_trie(NULL);
    struct tc_trie *other = new_trie(NULL);
    struct tc_trie *boxed = new_trie(&boxes);
    add(plain, "a", UINT64_MAX);
    add(other, "a", 1);
    cr_assert_eq(tc_trie_merge(plain, boxed, &last_error), TC_INVALID);
    cr_assert_eq(tc_trie_merge(plain, other, &last_error), TC_LIMIT);
    tc_trie_destroy(plain);
    tc_trie_destroy(other);
    tc_trie_destroy(boxed);
}

Test(trie, nodes_stay_in_place_as_it_grows) {
    struct tc_trie *trie = new_trie(NULL);
    const struct tc_node *first = add(trie, "a", 1);
    struct tc_node *child;
    enum tc_status status = TC_OK;
    for (uint32_t function = 1000; function < 101000 && status == TC_OK; function++)
        status = tc_trie_child(trie, tc_trie_root(trie), function, &child, &last_error);
    cr_assert_eq(add(trie, "a", 0), first);
    cr_assert_eq(tc_trie_node_count(trie), 100002);
    tc_trie_destroy(trie);
}

Test(trie, totals_count_recursion_once) {
    struct tc_trie *trie = new_trie(NULL);
    add(trie, "a", 50);
    add(trie, "ab", 40);
    add(trie, "aba", 30);
    add(trie, "b", 15);
    struct tc_total *totals;
    size_t count;
    require_ok(tc_trie_totals(trie, &totals, &count, &last_error));
    struct tc_output *rows = new_buffer();
    for (size_t i = 0; i < count; i++)
        tc_output_format(rows, "%c %" PRIu64 "/%" PRIu64 " %" PRIu64 "/%" PRIu64 "\n",
                         (char)totals[i].function, totals[i].outermost_calls, totals[i].calls,
                         totals[i].self_ns, totals[i].total_ns);
    EXPECT_TEXT(text_of(rows), "b 2/2 25/55\na 1/2 40/50\n");
    free(totals);
    tc_trie_destroy(trie);
}

Test(trie, the_example_plugs_in_a_payload_and_a_backend) {
    EXPECT_TEXT(output_of("spread %s", basic("+1@0 +2@10 -2@13 -1@20 2: +1@0 +2@0 -2@9 -1@50")),
                "#1: 20 to 50 ns\n  #2: 3 to 9 ns\n");
}
