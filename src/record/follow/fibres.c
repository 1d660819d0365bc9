#include "record/follow/fibres.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>

/* More than a usual frame, and less than the smallest usual stack. */
enum { GUESSED_REACH = 12 << 10 };

/* Ranges that overlap are equal. */
static int compare_stacks(const void *first, const void *second) {
    const struct tc_address_range *a = first;
    const struct tc_address_range *b = second;
    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

static void destroy_fibre(void *fibre) {
    tc_live_track_deinit(fibre);
    free(fibre);
}

void tc_fibres_deinit(struct tc_fibres *fibres) {
    tdestroy(fibres->tree, destroy_fibre);
}

static struct tc_fibre *find_overlap(const struct tc_fibres *self, struct tc_address_range range) {
    struct tc_fibre **found = tfind(&range, &self->tree, compare_stacks);
    return found != NULL ? *found : NULL;
}

struct tc_fibre *tc_fibres_find(const struct tc_fibres *fibres, uint64_t address) {
    return find_overlap(fibres, (struct tc_address_range){address, 1});
}

enum tc_status tc_fibres_add(struct tc_fibres *fibres, struct tc_address_range stack,
                             struct tc_fibre **fibre, struct tc_error *err) {
    struct tc_fibre *added = calloc(1, sizeof *added);
    if (added == NULL)
        return TC_FAIL_NOMEM(err);
    const struct tc_thread_id id = {fibres->pid, TC_FIRST_INVENTED_ID + ++fibres->count_so_far};
    if (tc_live_track_init(&added->track, id, stack, err) != TC_OK ||
        tsearch(added, &fibres->tree, compare_stacks) == NULL) {
        destroy_fibre(added);
        return TC_FAIL_NOMEM(err);
    }
    *fibre = added;
    return TC_OK;
}

/* The lowest stack that overlaps the range, or the highest. */
static struct tc_fibre *find_outermost(const struct tc_fibres *self, struct tc_address_range range,
                                       bool lowest) {
    struct tc_fibre *outermost = NULL;
    for (struct tc_fibre *found; range.size > 0 && (found = find_overlap(self, range)) != NULL;) {
        const struct tc_address_range stack = found->track.stack;
        const uint64_t end = range.start + range.size;
        outermost = found;
        if (!lowest)
            range.start = tc_min(stack.start + stack.size, end);
        range.size = (lowest ? tc_max(stack.start, range.start) : end) - range.start;
    }
    return outermost;
}

/* A stack grows down as calls nest, and up if its first call was not its outermost. */
enum tc_status tc_fibres_guess(struct tc_fibres *fibres, uint64_t address, struct tc_fibre **fibre,
                               struct tc_error *err) {
    struct tc_fibre *near =
        find_outermost(fibres, (struct tc_address_range){address, GUESSED_REACH}, true);
    if (near == NULL || !near->is_guessed)
        near = find_outermost(
            fibres,
            (struct tc_address_range){address - tc_min(address, GUESSED_REACH), GUESSED_REACH},
            false);
    if (near == NULL || !near->is_guessed) {
        TC_TRY(tc_fibres_add(fibres, (struct tc_address_range){address, 1}, fibre, err));
        (*fibre)->is_guessed = true;
        return TC_OK;
    }
    struct tc_address_range *stack = &near->track.stack;
    const uint64_t end = tc_max(stack->start + stack->size, address + 1);
    stack->start = tc_min(stack->start, address);
    stack->size = end - stack->start;
    *fibre = near;
    return TC_OK;
}

static enum tc_status write_fibre(struct tc_fibre *fibre, struct tc_lane_writer writer,
                                  bool is_last, struct tc_error *err) {
    struct tc_lane *lane = &fibre->track.lane;
    if (lane->events.count > 0 && !fibre->is_named) {
        char name[64];
        snprintf(name, sizeof name, "fibre %" PRIu32 "%s", lane->thread.tid - TC_FIRST_INVENTED_ID,
                 fibre->is_guessed ? " (guessed)" : "");
        fibre->is_named = true;
        TC_TRY(tc_packer_thread(writer.packer, lane->thread, name, NULL, err));
    }
    TC_TRY(tc_live_track_write(&fibre->track, writer, is_last, err));
    tc_lane_release(lane);
    return TC_OK;
}

enum tc_status tc_fibres_end(struct tc_fibres *fibres, struct tc_address_range range,
                             struct tc_lane_writer writer, struct tc_error *err) {
    for (struct tc_fibre *fibre; (fibre = find_overlap(fibres, range)) != NULL;) {
        TC_TRY(write_fibre(fibre, writer, true, err));
        tdelete(fibre, &fibres->tree, compare_stacks);
        destroy_fibre(fibre);
    }
    return TC_OK;
}

struct writing {
    struct tc_lane_writer writer;
    bool is_last;
    enum tc_status status;
    struct tc_error *err;
};

static void write_node(const void *node, VISIT visit, void *context) {
    struct writing *writing = context;
    if ((visit == postorder || visit == leaf) && writing->status == TC_OK)
        writing->status = write_fibre(*(struct tc_fibre *const *)node, writing->writer,
                                      writing->is_last, writing->err);
}

enum tc_status tc_fibres_write(struct tc_fibres *fibres, struct tc_lane_writer writer, bool is_last,
                               struct tc_error *err) {
    struct writing writing = {writer, is_last, TC_OK, err};
    twalk_r(fibres->tree, write_node, &writing);
    fibres->unwritten_notes = 0;
    return writing.status;
}
