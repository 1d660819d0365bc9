/* libFuzzer's entry points. The program's name, fuzz-PARSER, chooses the target. */
#include "fuzz.h"
#include "registry.h"

#include <zlib.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

enum { KEEP_OUT_OF_CORPUS = -1 };

static const struct target {
    const char *program;
    void (*run)(struct bytes input);
    const struct tc_reader *reader; /* inputs that drift to another format are dropped */
} targets[] = {
    {"fuzz-basic", fuzz_log, &tc_basic_reader},
    {"fuzz-fdr", fuzz_log, &tc_fdr_reader},
    {"fuzz-packed", fuzz_log, &tc_packed_reader},
    {"fuzz-profiling", fuzz_log, &tc_profiling_reader},
    {"fuzz-yaml", fuzz_log, &tc_yaml_reader},
    {"fuzz-json", fuzz_log, &tc_json_reader},
    {"fuzz-folded", fuzz_log, &tc_folded_reader},
    {"fuzz-sampled", fuzz_sampled, NULL},
    {"fuzz-stream", fuzz_stream, NULL},
    {"fuzz-map", fuzz_map, NULL},
    {"fuzz-name", fuzz_name, NULL},
};

static const struct target *target;

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    (void)argc;
    for (size_t i = 0; i < TC_COUNT(targets); i++)
        if (strcmp(basename((*argv)[0]), targets[i].program) == 0)
            target = &targets[i];
    REQUIRE(target != NULL);
    return 0;
}

static const struct tc_reader *reader_of(const uint8_t *data, size_t size) {
    const struct tc_reader *const *reader = tc_readers;
    while (*reader != NULL && !(*reader)->recognizes(data, tc_min(size, TC_HEAD_BYTES)))
        reader++;
    return *reader;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (target->reader != NULL && target->reader != reader_of(data, size))
        return KEEP_OUT_OF_CORPUS;
    seed_choices(crc32_z(0, data, size));
    target->run((struct bytes){data, size});
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    seed_choices(seed);
    return target->reader == &tc_packed_reader && !one_in(8)
               ? mutate_packed(data, size, capacity)
               : LLVMFuzzerMutate(data, size, capacity);
}
