#include "timeline/selection.h"

#include "trie/trie.h"

/* The replay's trie is keyed by logged ids. Its payload leads to the profile's node. */
struct link {
    struct tc_node *node; /* for a call that is hidden, its nearest caller that is shown */
    enum { UNKNOWN, HIDDEN, NOT_YET_SHOWN, SHOWN, DETAILED } state;
    const char *detail;
};

const struct tc_payload_ops tc_link_payload = {.size = sizeof(struct link)};

enum tc_status tc_selector_init(struct tc_selector *selector, const struct tc_profile *profile,
                                uint64_t granularity_ns, struct tc_error *err) {
    *selector = (struct tc_selector){
        profile, granularity_ns,
        .shown_in = calloc(tc_profile_function_count(profile) + 1, sizeof *selector->shown_in)};
    return selector->shown_in == NULL ? TC_FAIL_NOMEM(err) : TC_OK;
}

void tc_selector_deinit(struct tc_selector *selector) {
    free(selector->shown_in);
}

void tc_selector_start_thread(struct tc_selector *selector, size_t track) {
    const struct tc_profile *profile = selector->profile;
    selector->trie = profile->stacks.items[profile->tracks[track].stacks].trie;
    selector->window = tc_query_window(&profile->query, track);
    selector->space = profile->query.tracks.items[track]->track->log->id_space;
    selector->threads_started++;
}

enum tc_status tc_selector_show(struct tc_selector *self, uint32_t function,
                                struct tc_selection *selection, struct tc_error *err) {
    const bool is_new = self->shown_in[function] != self->threads_started;
    self->shown_in[function] = self->threads_started;
    return is_new ? TC_PUSH(&selection->new_functions, function, err) : TC_OK;
}

static struct link *link_of(const struct tc_node *replayed) {
    return tc_node_payload(replayed);
}

/* A call is linked before its callees, since it begins first. The profile lacks a node if the
 * filter hides it, or the window leaves it out. */
static void make_link(const struct tc_selector *self, const struct tc_node *replayed) {
    const struct tc_profile *profile = self->profile;
    struct tc_node *caller = replayed->parent != NULL ? link_of(replayed->parent)->node : NULL;
    struct link *link = link_of(replayed);
    *link = (struct link){caller != NULL ? caller : self->trie->root, HIDDEN, NULL};
    uint32_t function;
    if (replayed->parent == NULL ||
        !tc_functions_find(&profile->functions,
                           (struct tc_qualified_id){self->space, replayed->function}, &function) ||
        !tc_call_filter_shows(&profile->filter, link->node, tc_profile_function(profile, function)))
        return;
    struct tc_node *node = tc_trie_find(self->trie, link->node, function);
    if (node != NULL)
        *link =
            (struct link){node, NOT_YET_SHOWN,
                          tc_id_detail(profile->query.trace,
                                       (struct tc_qualified_id){self->space, replayed->function})};
}

/* For all but the plainest steps: says whether one is shown, and notes a function that is new. */
static enum tc_status examine(struct tc_selector *self, struct tc_selection *selection,
                              struct tc_steps *steps, struct tc_step *step, bool *shown,
                              struct tc_error *err) {
    struct link *link = link_of(step->node);
    if (link->state == UNKNOWN)
        make_link(self, step->node);
    if (step->kind == TC_STEP_INSTANT) {
        *shown = (self->profile->backend->traits & TC_DROPS_INSTANTS) == 0 &&
                 (link->node->depth > 0 || self->profile->options.filter.focus.count == 0);
        return TC_OK;
    }
    *shown = link->state != HIDDEN && step->duration_ns >= self->granularity_ns;
    if (!*shown)
        return TC_OK;
    link->state = link->detail != NULL ? DETAILED : SHOWN;
    if (link->detail != NULL && step->kind == TC_STEP_BEGIN && step->argument_count == 0) {
        step->has_detail = true;
        step->extra = (uint32_t)steps->details.count;
        TC_TRY(TC_PUSH(&steps->details, link->detail, err));
    }
    return tc_selector_show(self, link->node->function, selection, err);
}

enum tc_status tc_select_steps(struct tc_selector *self, struct tc_steps *steps,
                               struct tc_selection *selection, struct tc_error *err) {
    const uint64_t granularity_ns = self->granularity_ns;
    struct tc_step *first = steps->list.items;
    struct tc_step *kept = first;
    const struct tc_step *end = first + tc_clip_steps(self->window, first, steps->list.count);
    /* Most often all are shown, and none has to move. */
    for (; kept < end &&
           TC_LIKELY(link_of(kept->node)->state == SHOWN && kept->duration_ns >= granularity_ns &&
                     kept->kind != TC_STEP_INSTANT);
         kept++)
        kept->node = link_of(kept->node)->node;
    for (struct tc_step *step = kept; step < end; step++) {
        const struct link *link = link_of(step->node);
        bool shown = link->state >= NOT_YET_SHOWN && step->duration_ns >= granularity_ns;
        if (TC_UNLIKELY(link->state == UNKNOWN || (shown && link->state != SHOWN) ||
                        step->kind == TC_STEP_INSTANT))
            TC_TRY(examine(self, selection, steps, step, &shown, err));
        *kept = *step;
        kept->node = link->node;
        kept += shown;
    }
    steps->list.count = (size_t)(kept - first);
    return TC_OK;
}
