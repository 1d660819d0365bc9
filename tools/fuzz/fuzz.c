#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CONTEXT_BYTES = 300 };

static unsigned short choices[3];

void report_broken_law(const char *law, const char *function) {
    fprintf(stderr, "broken law in %s: %s\n", function, law);
    abort();
}

void seed_choices(uint64_t seed) {
    memcpy(choices, &seed, sizeof choices);
}

uint64_t choose_below(uint64_t bound) {
    return (uint64_t)(erand48(choices) * (double)bound);
}

bool one_in(uint64_t odds) {
    return choose_below(odds) == 0;
}

struct memory_file memory_file_open(struct bytes content) {
    struct memory_file file = {.descriptor = memfd_create("input", MFD_CLOEXEC)};
    REQUIRE(pwrite(file.descriptor, content.data, content.size, 0) == (ssize_t)content.size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

void memory_file_close(const struct memory_file *file) {
    close(file->descriptor);
}

struct tc_output *create_buffer(void) {
    struct tc_output *buffer;
    REQUIRE(tc_output_create_memory(&buffer, &(struct tc_error){0}) == TC_OK);
    return buffer;
}

struct bytes bytes_of(const struct tc_output *buffer) {
    struct bytes bytes;
    bytes.data = (const uint8_t *)tc_output_text(buffer, &bytes.size);
    return bytes;
}

bool are_equal(struct bytes a, struct bytes b) {
    if (a.size == b.size && memcmp(a.data, b.data, a.size) == 0)
        return true;
    size_t same = 0;
    while (same < tc_min(a.size, b.size) && a.data[same] == b.data[same])
        same++;
    const size_t from = same - tc_min(same, CONTEXT_BYTES);
    fprintf(stderr, "at byte %zu, this:\n%.*s\nis not this:\n%.*s\n", same,
            (int)tc_min(a.size - from, 2 * CONTEXT_BYTES), (const char *)a.data + from,
            (int)tc_min(b.size - from, 2 * CONTEXT_BYTES), (const char *)b.data + from);
    return false;
}
