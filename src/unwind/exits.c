#include "unwind/unwind.h"

enum { EXIT_BYTES = sizeof(struct tc_missing_exit), BLOCK_EXITS = 1024 };

enum tc_status tc_exit_reader_seek(struct tc_exit_reader *reader, uint64_t event,
                                   struct tc_error *err) {
    uint64_t low = 0;
    for (uint64_t high = reader->spill->size / EXIT_BYTES; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        struct tc_missing_exit exit;
        TC_TRY(tc_spill_read(reader->spill, middle * EXIT_BYTES, &exit, EXIT_BYTES, err));
        if (exit.event >= event)
            high = middle;
        else
            low = middle + 1;
    }
    reader->offset = low * EXIT_BYTES;
    reader->next = reader->block.count = 0;
    return TC_OK;
}

enum tc_status tc_exit_reader_next(struct tc_exit_reader *reader, uint64_t end_event,
                                   const struct tc_missing_exit **exit, struct tc_error *err) {
    if (reader->next == reader->block.count && reader->offset < reader->spill->size) {
        const size_t count =
            tc_min((reader->spill->size - reader->offset) / EXIT_BYTES, BLOCK_EXITS);
        reader->next = reader->block.count = 0;
        TC_TRY(TC_RESERVE(&reader->block, count, err));
        TC_TRY(tc_spill_read(reader->spill, reader->offset, reader->block.items, count * EXIT_BYTES,
                             err));
        reader->block.count = count;
        reader->offset += count * EXIT_BYTES;
    }
    const bool is_due =
        reader->next < reader->block.count && reader->block.items[reader->next].event < end_event;
    *exit = is_due ? &reader->block.items[reader->next++] : NULL;
    return TC_OK;
}
