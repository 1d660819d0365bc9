/* What the fuzzers share. An input is an ordinary file of its format, so a finding can be given
 * to the command as it is. The options that go with it are drawn from its checksum. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "base/common.h"

#include <trieconv/trieconv.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

/* Aborts, which is how a fuzzer reports a broken law. */
#define REQUIRE(condition) ((condition) ? (void)0 : report_broken_law(#condition, __func__))
_Noreturn void report_broken_law(const char *law, const char *function);

/* The same seed gives the same choices. */
void seed_choices(uint64_t seed);
uint64_t choose_below(uint64_t bound);
bool one_in(uint64_t odds);

/* A file in memory. */
struct memory_file {
    int descriptor;
    char path[32];
};

struct memory_file memory_file_open(struct bytes content);
void memory_file_close(const struct memory_file *file);

struct tc_output *create_buffer(void);
/* Lent until the next write. */
struct bytes bytes_of(const struct tc_output *buffer);
/* Shows where they part, if they do. */
bool are_equal(struct bytes a, struct bytes b);

/* The targets. */
void fuzz_log(struct bytes input);
void fuzz_sampled(struct bytes input);
void fuzz_map(struct bytes input);
void fuzz_stream(struct bytes input);
void fuzz_name(struct bytes input);

/* Changes a packed log beneath its checksums and compression, and returns its new size. */
size_t mutate_packed(uint8_t *data, size_t size, size_t capacity);

/* libFuzzer's own mutations. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

#endif
