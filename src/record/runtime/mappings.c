#include "record/runtime/mappings.h"

#include <dlfcn.h>
#include <link.h>
#include <trieconv/api.h>

TC_THREAD_LOCAL struct tc_reported tc_reported;
_Atomic uint64_t tc_unloads;

void tc_forget_mappings(void) {
    tc_reported = (struct tc_reported){.unloads = tc_unloads};
}

/* The loader has no name for the program, and may have a relative one for a library. */
static void make_path(const char *name, char path[PATH_MAX]) {
    if (name[0] == '\0') {
        const ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - 1);
        path[size > 0 ? size : 0] = '\0';
        return;
    }
    const size_t used = name[0] != '/' && getcwd(path, PATH_MAX) != NULL ? strlen(path) : 0;
    snprintf(path + used, PATH_MAX - used, "%s%s", used > 0 ? "/" : "", name);
}

/* Widens a mapping of one address to the segment that holds it. */
static int find_segment(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct tc_mapping_text *mapping = context;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const uint64_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && mapping->start - start < segment->p_memsz) {
            mapping->start = start;
            mapping->size = segment->p_memsz;
            mapping->bias = object->dlpi_addr;
            make_path(object->dlpi_name, mapping->path);
            return 1;
        }
    }
    return 0;
}

static void report_new(uint64_t address) {
    static TC_THREAD_LOCAL struct tc_mapping_text mapping; /* too large for a signal stack */
    struct tc_shelter shelter;
    tc_shelter_enter(&shelter);
    if (tc_reported.unloads != tc_unloads)
        tc_forget_mappings();
    mapping = (struct tc_mapping_text){.start = address, .size = 1};
    dl_iterate_phdr(find_segment, &mapping);
    tc_write_text(TC_NOTE_MAPPING, &mapping,
                  offsetof(struct tc_mapping_text, path) + strlen(mapping.path),
                  (struct tc_place){0});
    tc_reported.latest = tc_reported.added++ % TC_REPORTED_RANGES;
    tc_reported.ranges[tc_reported.latest] = (struct tc_range){mapping.start, mapping.size};
    tc_shelter_leave(&shelter);
}

bool tc_report_mapping(uint64_t address) {
    if (!tc_writer_open())
        return false;
    for (size_t i = 0; i < tc_min(tc_reported.added, TC_REPORTED_RANGES); i++) {
        tc_reported.latest = i;
        if (tc_is_reported(address))
            return true;
    }
    report_new(address);
    return true;
}

/* Stands in for libc's, since another file may now be loaded at the same addresses. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
TC_API int dlclose(void *handle) {
    int (*next)(void *) = __extension__(int (*)(void *)) dlsym(RTLD_NEXT, "dlclose");
    const int result = next(handle);
    tc_unloads++;
    return result;
}
