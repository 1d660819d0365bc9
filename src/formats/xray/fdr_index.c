/* Puts each thread's FDR buffers in their true order. The file has them in the order of the ring's
 * slots, so it is rotated once the ring has wrapped, and it can hold one buffer twice. */
#include "formats/xray/fdr_frequency.h"

enum {
    COMPARE_BYTES = 4096,
    /* Only a coarse clock gives more buffers than this the same start. */
    MAX_SAME_START = 64,
    /* No runtime logs an 8-byte record in under 8 ticks. */
    LEAST_TICKS_PER_BYTE = 1,
    /* A full buffer has lost room to its preamble, and has none for one more call's records. */
    MOST_UNUSED_BYTES = 10 * TC_FDR_METADATA_BYTES,
};

static int compare_starts(const struct tc_fdr_buffer *a, const struct tc_fdr_buffer *b) {
    const int order = tc_thread_id_compare(a->thread, b->thread);
    if (order != 0)
        return order;
    return a->wall_us != b->wall_us ? tc_compare(a->wall_us, b->wall_us)
                                    : tc_compare(a->first_ticks, b->first_ticks);
}

static int compare_buffers(const void *first, const void *second) {
    const struct tc_fdr_buffer *a = first;
    const struct tc_fdr_buffer *b = second;
    const int order = compare_starts(a, b);
    return order != 0 ? order : tc_compare(a->offset, b->offset);
}

static enum tc_status is_copy_of(const struct tc_input *input, const struct tc_fdr_buffer *copy,
                                 const struct tc_fdr_buffer *original, bool *is_copy,
                                 struct tc_error *err) {
    *is_copy = copy->cut ? copy->size <= original->size : copy->size == original->size;
    for (uint64_t done = 0; *is_copy && done < copy->size; done += COMPARE_BYTES) {
        uint8_t a[COMPARE_BYTES];
        uint8_t b[COMPARE_BYTES];
        const size_t size = tc_min(COMPARE_BYTES, copy->size - done);
        TC_TRY(tc_input_read(input, copy->offset + done, a, size, err));
        TC_TRY(tc_input_read(input, original->offset + done, b, size, err));
        *is_copy = memcmp(a, b, size) == 0;
    }
    return TC_OK;
}

/* Whether sorted[index] equals a buffer before it. */
static enum tc_status is_repeat(const struct tc_input *input, const struct tc_fdr_buffer *sorted,
                                size_t index, bool *repeat, struct tc_error *err) {
    *repeat = false;
    for (size_t back = 1; !*repeat && back <= tc_min(index, MAX_SAME_START) &&
                          compare_starts(&sorted[index - back], &sorted[index]) == 0;
         back++)
        TC_TRY(is_copy_of(input, &sorted[index], &sorted[index - back], repeat, err));
    return TC_OK;
}

/* A thread's next buffer is the next that it takes along the ring, so only a loss between the two
 * can be its own. */
static uint32_t possible_gap(const struct tc_log *log, const struct tc_fdr_buffers *buffers,
                             const struct tc_fdr_buffer *before,
                             const struct tc_fdr_buffer *after) {
    const uint64_t around = after->offset < before->offset ? buffers->lost_count : 0;
    if (after->lost_before + around == before->lost_before)
        return !before->cut && (uint64_t)before->size + MOST_UNUSED_BYTES < log->header.buffer_bytes
                   ? TC_RESTART
                   : 0;
    if (before->cut)
        return 1;
    const uint64_t buffer_bytes = tc_min(log->header.buffer_bytes, before->size);
    return (uint32_t)tc_max(buffer_bytes * LEAST_TICKS_PER_BYTE, 1);
}

static enum tc_status hand_out(struct tc_log *log, const struct tc_fdr_buffers *buffers,
                               struct tc_error *err) {
    const struct tc_fdr_buffer *previous = NULL;
    for (size_t i = 0; i < buffers->list.count; i++) {
        const struct tc_fdr_buffer *buffer = &buffers->list.items[i];
        bool repeat;
        TC_TRY(is_repeat(&log->input, buffers->list.items, i, &repeat, err));
        log->repairs.counts[TC_REPAIR_REPEAT] += repeat;
        if (repeat)
            continue;
        struct tc_log_thread *thread;
        TC_TRY(tc_log_thread(log, buffer->thread, &thread, err));
        struct tc_segment segment = {buffer->offset, buffer->size, 0};
        if (previous != NULL && thread->segments.count > 0)
            segment.gap = possible_gap(log, buffers, previous, buffer);
        TC_TRY(TC_PUSH(&thread->segments, segment, err));
        previous = buffer;
    }
    return TC_OK;
}

enum tc_status tc_fdr_index(struct tc_log *log, const struct tc_work *work, struct tc_error *err) {
    TC_TRY(tc_xray_header_read(log, TC_FDR_VERSION, err));
    struct tc_fdr_buffers buffers = {0};
    enum tc_status status = tc_fdr_find_buffers(log, work, &buffers, err);
    if (status == TC_OK)
        status = tc_fdr_measure_frequency(&buffers, &log->timer, err);
    if (status == TC_OK) {
        TC_SORT(&buffers.list, compare_buffers);
        log->repairs = buffers.repairs;
        status = hand_out(log, &buffers, err);
    }
    tc_fdr_buffers_deinit(&buffers);
    return status;
}
