#include "record/runtime/sleds.h"

#include "record/runtime/next.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <trieconv/api.h>

enum { ISLAND_BYTES = 4096, LEAST_STEP = 1 << 16, MOST_ISLANDS = 256, RELATIVE_VERSION = 2 };

/* An entry of `xray_instr_map`. Linkers need not align it. */
struct __attribute__((packed)) map_entry {
    uint64_t sled, function; /* each relative to its own field */
    uint8_t kind, always_instrument, version, padding[13];
};

bool tc_protect(struct tc_address_range range, uint32_t protection) {
    const uint64_t slack = range.start % getauxval(AT_PAGESZ);
    return TC_SYSCALL(SYS_mprotect, range.start - slack, range.size + slack, protection) == 0;
}

static bool is_within_reach(uint64_t island, struct tc_address_range code) {
    return tc_max(island + ISLAND_BYTES, code.start + code.size) - tc_min(island, code.start) <
           tc_call_reach;
}

/* 0 on failure. The kernel chooses another place if that of the hint is taken. */
static uint64_t map_island(uint64_t hint, struct tc_address_range code) {
    const long island = TC_SYSCALL(SYS_mmap, hint, ISLAND_BYTES, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (tc_syscall_failed(island))
        return 0;
    char *bytes = tc_pointer((uint64_t)island);
    if (is_within_reach((uint64_t)island, code)) {
        tc_fill_island(bytes);
        __builtin___clear_cache(bytes, bytes + ISLAND_BYTES);
        if (TC_SYSCALL(SYS_mprotect, island, ISLAND_BYTES, PROT_READ | PROT_EXEC) == 0)
            return (uint64_t)island;
    }
    TC_SYSCALL(SYS_munmap, island, ISLAND_BYTES);
    return 0;
}

/* NULL on failure. It looks below the code first, since the heap grows above a program. */
static const void *island_near(struct tc_address_range code) {
    static uint64_t islands[MOST_ISLANDS];
    size_t index = 0;
    for (; index < MOST_ISLANDS && islands[index] != 0; index++)
        if (is_within_reach(islands[index], code))
            return tc_pointer(islands[index]);
    const uint64_t base = code.start / LEAST_STEP * LEAST_STEP;
    uint64_t island = 0;
    for (uint64_t step = LEAST_STEP; step < tc_min(tc_call_reach, base) && island == 0; step *= 2)
        island = map_island(base - step, code);
    for (uint64_t step = tc_call_reach / 2; step >= LEAST_STEP && island == 0; step /= 2)
        island = map_island(base + step, code);
    if (index < MOST_ISLANDS)
        islands[index] = island;
    return tc_pointer(island);
}

static void end_patching(struct tc_address_range code, uint32_t protection) {
    __builtin___clear_cache(tc_pointer(code.start), tc_pointer(code.start + code.size));
    tc_protect(code, protection);
}

static struct tc_address_range code_of(const struct tc_mapping *mapping,
                                       const struct tc_file_segment *segment) {
    const bool is_code = (segment->protection & PROT_EXEC) != 0;
    return (struct tc_address_range){mapping->bias + segment->range.start,
                                     is_code ? segment->range.size : 0};
}

/* Returns how many sleds it has patched. */
static size_t patch_segment(const struct tc_mapping *mapping, const struct tc_file_segment *segment,
                            const struct map_entry *entries, size_t count) {
    const struct tc_address_range code = code_of(mapping, segment);
    const void *island = code.size > 0 ? island_near(code) : NULL;
    if (island == NULL || !tc_protect(code, segment->protection | PROT_WRITE))
        return 0;
    size_t patched = 0;
    for (const struct map_entry *entry = entries; entry < entries + count; entry++) {
        const uint64_t sled = (uintptr_t)entry + entry->sled;
        if (entry->version == RELATIVE_VERSION && entry->kind < TC_SLED_KINDS &&
            tc_range_holds(code, sled))
            patched += tc_patch_sled(tc_pointer(sled), entry->kind, island);
    }
    end_patching(code, segment->protection);
    return patched;
}

void tc_patch_sleds(const struct tc_mapping *mapping, const char *name) {
    const struct tc_file_facts *file = mapping->file;
    const struct map_entry *entries = tc_pointer(mapping->bias + file->sleds.start);
    const size_t count = file->sleds.size / sizeof *entries;
    size_t patched = 0;
    for (size_t i = 0; i < TC_FILE_SEGMENTS; i++)
        patched += patch_segment(mapping, &file->segments[i], entries, count);
    tc_omit(tc_session.shared, tc_call_reach != 0 ? TC_OMITTED_SLED : TC_OMITTED_MACHINE,
            count - patched, name);
}

bool tc_patch_loader(uint64_t function) {
    const struct tc_address_range code = {function, 16};
    const void *island = island_near(code);
    if (island == NULL || !tc_protect(code, PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    const bool patched = tc_patch_empty_function(tc_pointer(function), island);
    end_patching(code, PROT_READ | PROT_EXEC);
    return patched;
}

void tc_sled_argument(uint64_t sled, uint64_t top, uint64_t argument) {
    struct tc_note *notes = tc_reserve(2);
    if (notes != NULL)
        tc_fill_more(notes + 1, 0, argument, 0);
    tc_finish_note(notes, TC_NOTE_SLED_ARGUMENT, sled, top);
}

/* Older compilers pass the size in 32 bits, and leave the rest of the register as it was. */
void tc_sled_event(uint64_t stack, uint64_t type, uint64_t data, uint64_t size) {
    tc_write_instant(type <= UINT16_MAX ? type + 1 : 0, stack,
                     (struct tc_bytes){tc_pointer(data), (uint32_t)size});
}

/* XRay's runtime makes code writable when the program has it patch sleds, which are then no longer
 * ours. The program gets its way, and the loss is counted. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
TC_API int mprotect(void *start, size_t size, int protection) {
    const bool patches = (protection & PROT_WRITE) != 0 && (protection & PROT_EXEC) != 0;
    for (uint32_t i = 0; patches && i < tc_mappings.count; i++) {
        const struct tc_file_facts *file = tc_mappings.items[i].file;
        if (file != NULL && file->sleds.size > 0 &&
            tc_range_holds(file->span, (uintptr_t)start - tc_mappings.items[i].bias))
            tc_omit(tc_session.shared, TC_OMITTED_OWN_PATCHING, 1, tc_session.program);
    }
    return TC_NEXT(mprotect)(start, size, protection);
}
