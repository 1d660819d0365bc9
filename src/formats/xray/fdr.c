#include "formats/xray/fdr.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

static bool recognizes(const uint8_t *head, size_t size) {
    return tc_xray_header_recognizes(head, size, TC_XRAY_FDR);
}

#ifdef __x86_64__
typedef uint64_t four_words __attribute__((vector_size(32)));

/* As the loop of decode_functions, for little-endian records, four at a time. Returns how many of
 * `most` it took. */
__attribute__((target("avx2"))) static size_t decode_fours(const uint8_t *bytes, size_t most,
                                                           uint16_t cpu, uint64_t *now,
                                                           struct tc_event *events) {
    const uint64_t cpu_bits = htobe32((uint32_t)cpu << 8);
    four_words ticks = {*now, *now, *now, *now};
    size_t count = 0;
    for (; count + 4 <= most; count += 4) {
        four_words records;
        memcpy(&records, bytes + count * TC_FDR_FUNCTION_BYTES, sizeof records);
        const four_words functions = records & 0xfffffff0;
        const four_words unsound = (records & 0x9) | (four_words)(functions == 0);
        if (!_mm256_testz_si256((__m256i)unsound, (__m256i)unsound))
            break;
        const four_words words = functions << 28 | (records & 0x6) << 23 | cpu_bits;
        four_words steps = records >> 32;
        steps += (four_words)_mm256_slli_si256((__m256i)steps, 8);
        steps += (four_words)_mm256_blend_epi32(_mm256_permute4x64_epi64((__m256i)steps, 0x55),
                                                _mm256_setzero_si256(), 0x0f);
        const four_words times = ticks + steps;
        ticks += (four_words)_mm256_permute4x64_epi64((__m256i)steps, 0xff);
        const __m256i even = _mm256_unpacklo_epi64((__m256i)words, (__m256i)times);
        const __m256i odd = _mm256_unpackhi_epi64((__m256i)words, (__m256i)times);
        _mm256_storeu_si256((void *)&events[count], _mm256_permute2x128_si256(even, odd, 0x20));
        _mm256_storeu_si256((void *)&events[count + 2], _mm256_permute2x128_si256(even, odd, 0x31));
    }
    *now = ticks[0];
    return count;
}
#endif

/* Takes function records while nothing else comes. */
TC_INLINE void decode_functions(struct tc_cursor *cursor, struct tc_batch *batch, bool big_endian) {
    const uint8_t *bytes = cursor->window.next;
    struct tc_event *next = batch->events + batch->count;
    const struct tc_event *end =
        next + tc_min(batch->limit - batch->count,
                      tc_window_available(&cursor->window) / TC_FDR_FUNCTION_BYTES);
    const uint16_t cpu = cursor->cpu;
#ifdef __x86_64__
    if (!big_endian && __builtin_cpu_supports("avx2")) {
        const size_t count = decode_fours(bytes, (size_t)(end - next), cpu, &cursor->ticks, next);
        bytes += count * TC_FDR_FUNCTION_BYTES;
        next += count;
    }
#endif
    struct tc_event event = {.ticks = cursor->ticks};
    for (; next < end; bytes += TC_FDR_FUNCTION_BYTES) {
        if (TC_UNLIKELY(!tc_fdr_parse_function(tc_load32(bytes, big_endian), big_endian, &event)))
            break;
        event.ticks += tc_load32(bytes + 4, big_endian);
        tc_event_store(next++, event.ticks, event.function, cpu, event.kind);
    }
    cursor->ticks = event.ticks;
    cursor->window.next = bytes;
    batch->count = (size_t)(next - batch->events);
}

static enum tc_status add_instant(struct tc_cursor *cursor, struct tc_batch *batch,
                                  const struct tc_fdr_record *record, const char *payload,
                                  struct tc_error *err) {
    const struct tc_instant instant = {payload, record->payload_size,
                                       record->kind == TC_FDR_TYPED_EVENT, record->type};
    const bool has_cpu = cursor->log->header.version == 4 && !instant.typed;
    cursor->repairs.has_short_buffers |= instant.typed && record->relative;
    if (record->relative)
        cursor->ticks += record->ticks;
    return tc_batch_add_instant(batch, record->relative ? cursor->ticks : record->ticks,
                                has_cpu ? record->cpu : cursor->cpu, instant, err);
}

/* Up to LLVM 7, an entry does not say that an argument follows. */
static enum tc_status add_argument(const struct tc_log *log, struct tc_batch *batch, uint64_t value,
                                   struct tc_error *err) {
    if (log->header.version < 5 && batch->count > batch->segment_start &&
        batch->events[batch->count - 1].kind == TC_EVENT_ENTER)
        batch->events[batch->count - 1].kind = TC_EVENT_ENTER_WITH_ARGUMENTS;
    return tc_batch_add_argument(batch, value, err);
}

static enum tc_status decode_other(struct tc_cursor *cursor, struct tc_batch *batch,
                                   struct tc_error *err) {
    const struct tc_log *log = cursor->log;
    const uint64_t offset = tc_window_offset(&cursor->window);
    struct tc_fdr_record record;
    const char *payload = NULL;
    TC_TRY(tc_fdr_read(&log->header, &cursor->window, &record, &payload, err));
    switch (record.kind) {
    case TC_FDR_NEW_CPU:
        cursor->cpu = record.cpu;
        cursor->ticks = record.ticks;
        break;
    case TC_FDR_TSC_WRAP:
        cursor->ticks = record.ticks;
        break;
    case TC_FDR_ARGUMENT:
        return add_argument(log, batch, record.value, err);
    case TC_FDR_CUSTOM_EVENT:
    case TC_FDR_TYPED_EVENT:
        return add_instant(cursor, batch, &record, payload, err);
    case TC_FDR_END_OF_BUFFER:
        tc_window_skip_rest(&cursor->window);
        break;
    case TC_FDR_CUT: /* the runtime itself cuts 16 bytes off a buffer for each typed event in it */
        if (cursor->window.limit < log->input.size || log->repairs.counts[TC_REPAIR_CUT_SHORT] == 0)
            tc_repairs_note(&cursor->repairs, TC_REPAIR_DAMAGE, offset);
        break;
    default: /* the rest belong in a buffer's preamble, which is no part of a segment */
        tc_repairs_note(&cursor->repairs, TC_REPAIR_DAMAGE, offset);
    }
    return TC_OK;
}

static enum tc_status decode(struct tc_cursor *cursor, struct tc_batch *batch,
                             struct tc_error *err) {
    TC_TRY(tc_window_want(&cursor->window, TC_FDR_METADATA_BYTES, err));
    const size_t before = batch->count;
    if (cursor->log->header.big_endian)
        decode_functions(cursor, batch, true);
    else
        decode_functions(cursor, batch, false);
    return batch->count > before ? TC_OK : decode_other(cursor, batch, err);
}

const struct tc_reader tc_fdr_reader = {.name = "XRay flight data recorder",
                                        .recognizes = recognizes,
                                        .index = tc_fdr_index,
                                        .decode = decode,
                                        .truncates_objects = true};
