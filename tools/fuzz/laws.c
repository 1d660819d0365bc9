#include "laws.h"

#include "io/text.h"

#include <string.h>
#include <yajl/yajl_parse.h>

struct place {
    uint32_t depth;
    uint64_t ns;
};

bool succeeded(enum tc_status status, const struct tc_error *err) {
    if (status == TC_OK)
        return true;
    REQUIRE(status == TC_MALFORMED || status == TC_LIMIT || status == TC_INVALID);
    REQUIRE(err->code == status && err->text[0] != '\0');
    return false;
}

static void check_trie(const struct tc_trie *trie, size_t function_count) {
    for (struct tc_walk walk = tc_walk_start(trie); tc_walk_next(&walk);) {
        REQUIRE(walk.node->function < function_count);
        REQUIRE(walk.node->partial_calls <= walk.node->calls);
        REQUIRE(walk.node->total_ns <= INT64_MAX);
        REQUIRE(tc_node_self_ns(walk.node) <= walk.node->total_ns);
    }
}

static enum tc_status check_chunk(void *context, const struct tc_chunk *chunk,
                                  struct tc_error *err) {
    (void)err;
    struct place *place = context;
    if (chunk->first)
        *place = (struct place){0};
    for (size_t i = 0; i < chunk->step_count; i++) {
        const struct tc_step *step = &chunk->steps[i];
        REQUIRE(tc_step_time_ns(step) >= place->ns);
        place->ns = tc_step_time_ns(step);
        place->depth += step->kind == TC_STEP_BEGIN;
        REQUIRE(step->kind == TC_STEP_INSTANT || step->node->depth == place->depth);
        place->depth -= step->kind == TC_STEP_END;
    }
    REQUIRE(!chunk->last || place->depth == 0);
    return TC_OK;
}

void check_profile(const struct tc_profile *profile, const struct tc_backend *backend) {
    for (size_t i = 0; i < tc_profile_stacks_count(profile); i++)
        check_trie(tc_profile_stacks(profile, i)->trie, tc_profile_function_count(profile));
    struct tc_error err;
    if ((backend->traits & TC_WRITES_TIMELINE) != 0)
        succeeded(tc_timeline_visit(profile, check_chunk, &(struct place){0}, &err), &err);
}

void check_json(struct bytes text) {
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    REQUIRE(yajl_parse(parser, text.data, text.size) == yajl_status_ok);
    REQUIRE(yajl_complete_parse(parser) == yajl_status_ok);
    yajl_free(parser);
}

void check_output(struct bytes output, const struct tc_backend *backend) {
    static const char *const json_formats[] = {"chrome", "totals", "speedscope", "account-json",
                                               "diff-json"};
    if ((backend->traits & TC_WRITES_BINARY) == 0)
        REQUIRE(tc_text_is_utf8((const char *)output.data, output.size));
    for (size_t i = 0; i < TC_COUNT(json_formats); i++)
        if (strcmp(backend->name, json_formats[i]) == 0)
            check_json(output);
}
