#include "program/code/eh_frame.h"

#include <dwarf.h>

struct reader {
    struct tc_image *image;
    uint64_t address;
};

static uint64_t take(struct reader *reader, size_t size) {
    reader->address += size;
    return tc_image_load(reader->image, reader->address - size, size);
}

static uint64_t take_leb128(struct reader *reader) {
    struct tc_span bytes = tc_image_peek(reader->image, reader->address);
    const size_t size = tc_span_size(bytes);
    const uint64_t value = tc_span_varint(&bytes);
    reader->address += tc_max(size - tc_span_size(bytes), 1);
    return value;
}

/* In the DW_EH_PE encodings that compilers use for 64-bit code. */
static uint64_t take_pointer(struct reader *reader, uint64_t encoding) {
    const uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? reader->address : 0;
    uint64_t value;
    if (encoding == DW_EH_PE_omit)
        return 0;
    switch (encoding & 0x0f) {
    case DW_EH_PE_uleb128:
        value = take_leb128(reader);
        break;
    case DW_EH_PE_udata4:
        value = take(reader, 4);
        break;
    case DW_EH_PE_sdata4:
        value = (uint64_t)(int32_t)take(reader, 4);
        break;
    default:
        value = take(reader, 8);
    }
    return value != 0 ? base + value : 0;
}

struct indexed {
    uint64_t function, entry; /* its frame description entry */
};

/* The last function that starts at or before the address; all zero if there is none. */
static struct indexed find_entry(struct tc_image *image, uint64_t address) {
    enum { USUAL_HEADER = 0x3b031b01, COUNT_OFFSET = 8, TABLE_OFFSET = 12, ROW_BYTES = 8 };
    const struct tc_image_section *index = tc_image_section_named(image, ".eh_frame_hdr");
    struct indexed found = {0};
    if (index == NULL || tc_image_load(image, index->address, 4) != USUAL_HEADER)
        return found;
    for (uint64_t low = 0, high = tc_image_load(image, index->address + COUNT_OFFSET, 4);
         low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        struct reader row = {image, index->address + TABLE_OFFSET + middle * ROW_BYTES};
        const uint64_t start = index->address + take_pointer(&row, DW_EH_PE_sdata4);
        if (start <= address) {
            found = (struct indexed){start, index->address + take_pointer(&row, DW_EH_PE_sdata4)};
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

uint64_t tc_function_around(struct tc_image *image, uint64_t address) {
    return find_entry(image, address).function;
}

struct encodings {
    uint64_t code, data_area;
};

/* Reads a common information entry, whose augmentation has a letter for each field at its end. */
static struct encodings read_encodings(struct reader reader) {
    enum { AUGMENTATION_OFFSET = 9, FIELDS_BETWEEN = 4 };
    struct encodings found = {DW_EH_PE_absptr, DW_EH_PE_omit};
    reader.address += AUGMENTATION_OFFSET;
    struct reader letters = reader;
    while (take(&reader, 1) != 0)
        continue;
    for (int i = 0; i < FIELDS_BETWEEN; i++)
        take_leb128(&reader);
    for (uint64_t letter; (letter = take(&letters, 1)) != 0;) {
        if (letter == 'P')
            take_pointer(&reader, take(&reader, 1));
        else if (letter == 'L')
            found.data_area = take(&reader, 1);
        else if (letter == 'R')
            found.code = take(&reader, 1);
    }
    return found;
}

static enum tc_status read_ranges(struct reader reader, uint64_t function,
                                  struct tc_unwind_entry *entry, struct tc_error *err) {
    const uint64_t stated_base = take_pointer(&reader, take(&reader, 1));
    const uint64_t base = stated_base != 0 ? stated_base : function;
    if (take(&reader, 1) != DW_EH_PE_omit)
        take_leb128(&reader); /* where the types are */
    const uint64_t encoding = take(&reader, 1);
    const uint64_t size = take_leb128(&reader);
    for (const uint64_t first = reader.address; reader.address - first < size;) {
        struct tc_throwing_range range;
        range.start = function + take_pointer(&reader, encoding);
        range.end = range.start + take_pointer(&reader, encoding);
        const uint64_t pad = take_pointer(&reader, encoding);
        range.landing_pad = pad != 0 ? base + pad : 0;
        range.has_catch = take_leb128(&reader) != 0;
        if (range.end == range.start)
            break; /* no bytes are there */
        TC_TRY(TC_PUSH(&entry->ranges, range, err));
    }
    return TC_OK;
}

enum tc_status tc_unwind_entry_read(struct tc_image *image, uint64_t function,
                                    struct tc_unwind_entry *entry, struct tc_error *err) {
    const struct indexed found = find_entry(image, function);
    struct reader reader = {image, found.entry};
    if (found.entry == 0 || found.function != function)
        return TC_OK;
    take(&reader, 4); /* the length */
    struct reader common = reader;
    common.address -= take(&reader, 4);
    const struct encodings encodings = read_encodings(common);
    take_pointer(&reader, encodings.code);
    entry->end = function + take_pointer(&reader, encodings.code & 0x0f);
    take_leb128(&reader);
    reader.address = take_pointer(&reader, encodings.data_area);
    return reader.address != 0
               ? read_ranges(reader, function, entry, err)
               : TC_PUSH(&entry->ranges,
                         ((struct tc_throwing_range){function, entry->end, 0, false}), err);
}
