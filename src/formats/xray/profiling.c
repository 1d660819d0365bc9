/* XRay's profiling mode: a header, then a block for each thread with a record for each call stack.
 *
 *     block    u32 size, these 16 bytes included; u32 number; u64 tid
 *     record   u32 function ids from leaf to root; u32 0; u64 calls; u64 ticks, callees included
 *
 * The counter's frequency is not stored. A call that never ended has no count and no time, and one
 * that ended with its callees (an exception) can have a time below zero.
 */
#include "base/bytes.h"
#include "event/reader.h"
#include "event/sums.h"

#include <inttypes.h>

enum { HEADER_BYTES = 32, BLOCK_HEADER_BYTES = 16, SUMS_BYTES = 16, VERSION = 0x20180424 };

#define MAGIC UINT64_C(0x7872617970726f66)

struct reading {
    struct tc_log *log;
    uint32_t pid;
    struct tc_window window;
    struct tc_trie *trie;
    TC_VECTOR(uint32_t) path;
};

static bool recognizes(const uint8_t *head, size_t size) {
    return size >= 8 && (tc_load64(head, false) == MAGIC || tc_load64(head, true) == MAGIC);
}

/* Leaves the path empty if the block ends inside the record. */
static enum tc_status read_path(struct reading *self, struct tc_error *err) {
    struct tc_window *window = &self->window;
    for (self->path.count = 0;;) {
        TC_TRY(tc_window_want(window, 4 + SUMS_BYTES, err));
        if (tc_window_available(window) < 4 + SUMS_BYTES) {
            self->path.count = 0;
            return TC_OK;
        }
        const uint32_t function = tc_load32(window->next, self->log->header.big_endian);
        window->next += 4;
        if (function == 0)
            return TC_OK;
        if (self->path.count == TC_MAX_DEPTH)
            return TC_FAIL_TOO_DEEP(err);
        TC_TRY(TC_PUSH(&self->path, function, err));
    }
}

static enum tc_status read_record(struct reading *self, struct tc_error *err) {
    struct tc_log *log = self->log;
    const uint64_t offset = tc_window_offset(&self->window);
    TC_TRY(read_path(self, err));
    if (self->path.count == 0) {
        if (log->repairs.counts[TC_REPAIR_CUT_SHORT] == 0)
            tc_repairs_note(&log->repairs, TC_REPAIR_DAMAGE, offset);
        tc_window_skip_rest(&self->window);
        return TC_OK;
    }
    struct tc_node *node = tc_trie_root(self->trie);
    while (self->path.count > 0)
        TC_TRY(tc_trie_child(self->trie, node, self->path.items[--self->path.count], &node, err));
    const uint64_t calls = tc_load64(self->window.next, log->header.big_endian);
    const uint64_t ticks = tc_load64(self->window.next + 8, log->header.big_endian);
    self->window.next += SUMS_BYTES;
    if (ticks > INT64_MAX)
        tc_repairs_note(&log->repairs, TC_REPAIR_DAMAGE, offset);
    else
        node->total_ns = tc_min(node->total_ns + ticks, INT64_MAX);
    if (__builtin_add_overflow(node->calls, calls, &node->calls))
        return TC_FAIL(err, TC_LIMIT, "byte %" PRIu64 ": a stack has 2^64 calls or more", offset);
    return TC_OK;
}

/* From totals to self times. A total is raised to its callees' where they prove it too low. */
static void settle_times(struct reading *self) {
    for (struct tc_walk walk = tc_walk_start(self->trie); tc_walk_next(&walk);) {
        struct tc_node *node = (struct tc_node *)walk.node;
        if (!walk.leaving)
            continue;
        uint64_t callees = 0;
        for (const struct tc_node *child = node->first_child; child != NULL;
             child = child->next_sibling)
            callees = tc_min(callees + child->total_ns, INT64_MAX);
        node->total_ns = tc_max(node->total_ns, callees);
        if (node->calls == 0) {
            node->calls = node->partial_calls = 1;
            self->log->repairs.counts[TC_REPAIR_OPEN_AT_END]++;
        }
    }
    for (struct tc_walk walk = tc_walk_start(self->trie); tc_walk_next(&walk);)
        if (!walk.leaving)
            ((struct tc_node *)walk.node)->total_ns = tc_node_self_ns(walk.node);
}

/* Moves `offset` past the block, or to the end if no other can be found. */
static enum tc_status read_block(struct reading *self, uint64_t *offset, struct tc_error *err) {
    struct tc_log *log = self->log;
    const uint64_t left = log->input.size - *offset;
    uint8_t header[BLOCK_HEADER_BYTES] = {0};
    TC_TRY(tc_input_read(&log->input, *offset, header, tc_min(left, sizeof header), err));
    const uint64_t size = tc_load32(header, log->header.big_endian);
    if (left < sizeof header || size > left)
        tc_repairs_note(&log->repairs, TC_REPAIR_CUT_SHORT, log->input.size);
    else if (size < sizeof header)
        tc_repairs_note(&log->repairs, TC_REPAIR_DAMAGE, *offset);
    if (tc_min(size, left) < sizeof header) {
        *offset = log->input.size;
        return TC_OK;
    }
    tc_window_seek(&self->window, &log->input, *offset + sizeof header,
                   tc_min(size, left) - sizeof header);
    *offset += size;
    tc_trie_destroy(self->trie);
    self->trie = NULL;
    TC_TRY(tc_trie_create(NULL, &self->trie, err));
    while (tc_window_remaining(&self->window) > 0)
        TC_TRY(read_record(self, err));
    settle_times(self);
    const struct tc_thread_id thread = {self->pid,
                                        (uint32_t)tc_load64(header + 8, log->header.big_endian)};
    return tc_sums_store(log, thread, self->trie, err);
}

static enum tc_status index_file(struct tc_log *log, const struct tc_work *work,
                                 struct tc_error *err) {
    (void)work;
    uint8_t header[HEADER_BYTES];
    TC_TRY(tc_input_read_header(&log->input, header, sizeof header, err));
    const bool big_endian = log->header.big_endian = tc_load64(header, true) == MAGIC;
    if (tc_load64(header + 8, big_endian) != VERSION)
        return TC_FAIL(err, TC_MALFORMED, "byte 8: unknown version of XRay's profiling-mode file");
    struct reading reading = {.log = log, .pid = (uint32_t)tc_load64(header + 24, big_endian)};
    enum tc_status status = TC_OK;
    for (uint64_t offset = sizeof header; offset < log->input.size && status == TC_OK;)
        status = read_block(&reading, &offset, err);
    tc_window_deinit(&reading.window);
    tc_trie_destroy(reading.trie);
    free(reading.path.items);
    return status;
}

const struct tc_reader tc_profiling_reader = {
    .name = "XRay profiling mode", .recognizes = recognizes, .index = index_file};
