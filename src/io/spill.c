#include "io/spill.h"

#include <string.h>

enum { USUAL_HEAD_BYTES = 512 << 10 };

void tc_spill_deinit(struct tc_spill *spill) {
    free(spill->head.items);
    if (spill->has_rest)
        tc_input_close(&spill->rest);
    *spill = (struct tc_spill){0};
}

static size_t head_bytes(const struct tc_spill *spill) {
    return spill->head_bytes != 0 ? spill->head_bytes : USUAL_HEAD_BYTES;
}

static size_t bytes_in_head(const struct tc_spill *spill, uint64_t offset, size_t size) {
    return offset < head_bytes(spill) ? tc_min(size, head_bytes(spill) - offset) : 0;
}

enum tc_status tc_spill_write(struct tc_spill *spill, uint64_t offset, const void *bytes,
                              size_t size, struct tc_error *err) {
    const size_t held = bytes_in_head(spill, offset, size);
    if (held > 0) {
        TC_TRY(TC_RESERVE(&spill->head, offset + held, err));
        memcpy(spill->head.items + offset, bytes, held);
    }
    if (held < size && !spill->has_rest) {
        spill->has_rest = true;
        TC_TRY(tc_input_open_spool(&spill->rest, err));
    }
    if (held < size)
        TC_TRY(tc_input_write(&spill->rest, offset + held - head_bytes(spill),
                              (const char *)bytes + held, size - held, err));
    spill->size = tc_max(spill->size, offset + size);
    return TC_OK;
}

enum tc_status tc_spill_read(const struct tc_spill *spill, uint64_t offset, void *buffer,
                             size_t size, struct tc_error *err) {
    const size_t held = bytes_in_head(spill, offset, size);
    if (held > 0)
        memcpy(buffer, spill->head.items + offset, held);
    return held == size ? TC_OK
                        : tc_input_read(&spill->rest, offset + held - head_bytes(spill),
                                        (char *)buffer + held, size - held, err);
}
