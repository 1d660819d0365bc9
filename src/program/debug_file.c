/* Finds a stripped binary's separate debug file, or the small one inside it. */
#include "program/elf_file.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <lzma.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

enum { MAX_EMBEDDED_BYTES = 256 << 20 };

static bool is_same_section(Elf *a, Elf *b, const char *name) {
    GElf_Shdr first;
    GElf_Shdr second;
    return tc_elf_find_section(a, name, &first) && tc_elf_find_section(b, name, &second) &&
           first.sh_addr == second.sh_addr && first.sh_size == second.sh_size;
}

/* By the best evidence that the binary has: its build id, its debug link's checksum, its layout. */
static bool belongs(const struct tc_map *map) {
    const void *id;
    const void *other_id;
    const ssize_t id_size = dwelf_elf_gnu_build_id(map->binary.elf, &id);
    if (id_size > 0)
        return dwelf_elf_gnu_build_id(map->debug.elf, &other_id) == id_size &&
               memcmp(id, other_id, (size_t)id_size) == 0;
    GElf_Word checksum;
    if (dwelf_elf_gnu_debuglink(map->binary.elf, &checksum) != NULL) {
        size_t size = 0;
        const char *bytes = elf_rawfile(map->debug.elf, &size);
        return crc32_z(0, (const Bytef *)bytes, size) == checksum;
    }
    return is_same_section(map->binary.elf, map->debug.elf, TC_SLED_SECTION) &&
           is_same_section(map->binary.elf, map->debug.elf, ".text");
}

static enum tc_status try_file(struct tc_map *map, const char *path, struct tc_error *err) {
    GElf_Ehdr header;
    enum tc_status status =
        tc_input_open(&map->debug.input, path, NULL, NULL, &(struct tc_work){0}, err);
    if (status == TC_OK)
        status = tc_elf_file_begin(&map->debug, &header, err);
    if (status == TC_OK && !belongs(map))
        status = TC_FAIL(err, TC_MALFORMED, "is the debug file of another build");
    if (status == TC_OK)
        return TC_OK;
    tc_elf_file_close(&map->debug);
    return tc_error_prefix(err, "%s", path);
}

static void search_by_build_id(struct tc_map *map) {
    const void *bytes;
    const ssize_t size = dwelf_elf_gnu_build_id(map->binary.elf, &bytes);
    char path[PATH_MAX] = DEBUG_ROOT "/.build-id/";
    for (ssize_t i = 0; i < size && i < 64; i++)
        sprintf(strchr(path, '\0'), "%02x%s", ((const uint8_t *)bytes)[i],
                i == 0          ? "/"
                : i + 1 == size ? ".debug"
                                : "");
    if (size > 1)
        try_file(map, path, &(struct tc_error){0});
}

static void search_by_link(struct tc_map *map) {
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(map->binary.elf, &checksum);
    char binary[PATH_MAX];
    if (link == NULL || strchr(link, '/') != NULL || realpath(map->path, binary) == NULL)
        return;
    for (size_t i = 0; i < TC_COUNT(places) && map->debug.elf == NULL; i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s%.*s%s%s", places[i][0], (int)(basename(binary) - binary),
                 binary, places[i][1], link);
        try_file(map, path, &(struct tc_error){0});
    }
}

/* The section .gnu_debugdata is an ELF file of symbols, compressed with xz. The size is not stated
 * up front, so the room grows until it fits. A damaged section costs only names. */
static enum tc_status open_embedded(struct tc_map *map, struct tc_error *err) {
    GElf_Shdr header;
    const Elf_Data *data =
        elf_rawdata(tc_elf_find_section(map->binary.elf, ".gnu_debugdata", &header), NULL);
    if (data == NULL || data->d_buf == NULL)
        return TC_OK;
    lzma_ret result = LZMA_BUF_ERROR;
    for (size_t room = 8 * (data->d_size + 1);
         result == LZMA_BUF_ERROR && room <= MAX_EMBEDDED_BYTES; room *= 2) {
        uint8_t *image = tc_arena_allocate(&map->strings, room);
        uint64_t memory_limit = MAX_EMBEDDED_BYTES;
        size_t consumed = 0;
        size_t size = 0;
        result = image == NULL
                     ? LZMA_MEM_ERROR
                     : lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &consumed,
                                                 data->d_size, image, &size, room);
        if (result == LZMA_OK)
            map->debug.elf = elf_memory((char *)image, size);
    }
    return result == LZMA_MEM_ERROR ? TC_FAIL_NOMEM(err) : TC_OK;
}

enum tc_status tc_elf_open_debug_file(struct tc_map *map, const char *given, struct tc_error *err) {
    if (given != NULL)
        return try_file(map, given, err);
    GElf_Shdr header;
    if (tc_elf_find_section(map->binary.elf, ".debug_line", &header) != NULL)
        return TC_OK;
    search_by_build_id(map);
    search_by_link(map);
    return map->debug.elf == NULL ? open_embedded(map, err) : TC_OK;
}
