/* Finds the addresses of code that a program holds as values: in data, which includes relocations
 * and exported symbols, or in the instructions that form them. It also lists direct calls and
 * jumps. It decodes nothing, for speed, and so finds a few too many. */
#include "program/code/code.h"

struct scan {
    struct tc_code *code;
    uint64_t first, end; /* of all code */
    uint64_t pages[32];  /* on aarch64, what `adrp` last put in each register */
};

TC_INLINE void consider(struct scan *scan, uint64_t address) {
    struct tc_image *image = &scan->code->image;
    if (address - scan->first < scan->end - scan->first &&
        TC_PUSH(&scan->code->taken, address, &image->error) != TC_OK)
        image->status = TC_NOMEM;
}

TC_INLINE void consider_reference(struct scan *scan, struct tc_reference reference) {
    struct tc_image *image = &scan->code->image;
    if (reference.target - scan->first < scan->end - scan->first &&
        TC_PUSH(&scan->code->references, reference, &image->error) != TC_OK)
        image->status = TC_NOMEM;
}

/* `call` and `jmp`; `lea` relative to the next instruction or, where addresses are fixed, any four
 * bytes. */
TC_INLINE void scan_x86_64(struct scan *scan, const uint8_t *bytes, uint64_t address) {
    enum {
        LEA = 0x8d,
        OPERAND_MASK = 0xc7,
        RELATIVE = 0x05,
        LEA_BYTES = 6,
        CALL = 0xe8,
        JUMP = 0xe9,
        SHORT_JUMP = 0xeb
    };
    const uint64_t relative = address + LEA_BYTES + (uint64_t)(int32_t)tc_load32(bytes + 2, false);
    if (bytes[1] == CALL || bytes[1] == JUMP)
        consider_reference(scan, (struct tc_reference){relative, address + 1});
    if (bytes[0] == SHORT_JUMP)
        consider_reference(
            scan, (struct tc_reference){address + 2 + (uint64_t)(int8_t)bytes[1], address});
    if (bytes[0] == LEA && (bytes[1] & OPERAND_MASK) == RELATIVE)
        consider(scan, relative);
    if (!scan->code->image.is_position_independent)
        consider(scan, tc_load32(bytes + 2, false));
}

/* `b` and `bl`; `adr`, or `adrp` and then `add`. */
TC_INLINE void scan_aarch64(struct scan *scan, uint32_t word, uint64_t address) {
    const uint64_t formed = tc_address_formed(word, address);
    if (formed != 0 && word >> 31 != 0)
        scan->pages[word & 31] = formed;
    else if (formed != 0)
        consider(scan, formed);
    else if ((word & 0xffc00000) == 0x91000000)
        consider(scan, scan->pages[word >> 5 & 31] + (word >> 10 & 0xfff));
    else if ((word & 0x7c000000) == 0x14000000)
        consider_reference(
            scan,
            (struct tc_reference){address + sizeof word * tc_signed_field(word, 0, 26), address});
}

static void scan_section(struct scan *scan, const struct tc_image_section *section) {
    enum { X86_WINDOW = 6, AARCH64_WORD = 4, DATA_WORD = 8 };
    const bool is_x86 = section->is_code && scan->code->image.machine == TC_MACHINE_X86_64;
    const size_t word = section->is_code ? AARCH64_WORD : DATA_WORD;
    const size_t window = is_x86 ? X86_WINDOW : word;
    const size_t step = is_x86 ? 1 : word;
    for (uint64_t address = section->address + -section->address % step;
         address < section->address + section->size;) {
        struct tc_span bytes = tc_image_peek(&scan->code->image, address);
        if (tc_span_size(bytes) < window)
            return;
        for (; tc_span_size(bytes) >= window; bytes.next += step, address += step) {
            if (is_x86)
                scan_x86_64(scan, bytes.next, address);
            else if (section->is_code)
                scan_aarch64(scan, tc_load32(bytes.next, false), address);
            else
                consider(scan, tc_load64(bytes.next, false));
        }
    }
}

static int compare_addresses(const void *a, const void *b) {
    return tc_compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void scan_image(struct tc_code *code) {
    struct scan scan = {code, .first = UINT64_MAX};
    const struct tc_image_section *sections = code->image.sections.items;
    for (size_t i = 0; i < code->image.sections.count; i++) {
        if (sections[i].is_code) {
            scan.first = tc_min(scan.first, sections[i].address);
            scan.end = tc_max(scan.end, sections[i].address + sections[i].size);
        }
    }
    for (size_t i = 0; i < code->image.sections.count && scan.first < scan.end; i++)
        if (strncmp(sections[i].name, "xray_", strlen("xray_")) != 0)
            scan_section(&scan, &sections[i]);
    TC_SORT(&code->taken, compare_addresses);
    code->has_taken = true;
}

bool tc_code_is_address_taken(struct tc_code *code, uint64_t address) {
    if (!code->has_taken)
        scan_image(code);
    return code->taken.count > 0 && bsearch(&address, code->taken.items, code->taken.count,
                                            sizeof address, compare_addresses) != NULL;
}

const struct tc_reference *tc_code_references(struct tc_code *code, uint64_t address,
                                              size_t *count) {
    if (!code->has_taken)
        scan_image(code);
    if (!code->has_sorted_references)
        TC_SORT(&code->references, compare_addresses);
    code->has_sorted_references = true;
    const struct tc_reference *all = code->references.items;
    const struct tc_reference *first =
        all != NULL ? bsearch(&address, all, code->references.count, sizeof *all, compare_addresses)
                    : NULL;
    while (first != NULL && first > all && first[-1].target == address)
        first--;
    for (*count = 0; first != NULL && first + *count < all + code->references.count &&
                     first[*count].target == address;)
        ++*count;
    return first;
}
