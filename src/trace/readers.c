#include "event/reader.h"

/* The least choosy comes last. */
static const struct tc_reader *const readers[] = {
    &tc_basic_reader, &tc_fdr_reader,  &tc_packed_reader, &tc_profiling_reader,
    &tc_yaml_reader,  &tc_json_reader, &tc_folded_reader};

/* What people pass by mistake. */
static const struct {
    const char *magic, *explanation;
} lookalikes[] = {
    {"\177ELF", "this is a program, not a log; pass it with -m, and the log without"},
    {"\xfd"
     "7zXZ",
     "compressed with xz; pipe it through xz -dc"},
    {"BZh", "compressed with bzip2; pipe it through bzip2 -dc"},
    {"PK\3\4", "this is a zip archive; unpack it first"},
};

enum tc_status tc_reader_choose(const uint8_t *head, size_t size, const struct tc_reader **reader,
                                struct tc_error *err) {
    for (size_t i = 0; i < TC_COUNT(readers); i++) {
        if (readers[i]->recognizes(head, size)) {
            *reader = readers[i];
            return TC_OK;
        }
    }
    if (size == 0)
        return TC_FAIL(err, TC_MALFORMED, "no bytes at all; even an empty log has a header");
    for (size_t i = 0; i < TC_COUNT(lookalikes); i++)
        if (tc_starts_with(head, size, lookalikes[i].magic))
            return TC_FAIL(err, TC_MALFORMED, "%s", lookalikes[i].explanation);
    return TC_FAIL(err, TC_MALFORMED,
                   "byte 0: not an XRay log or profile, a packed log, a YAML trace, Chrome JSON or "
                   "folded stacks");
}
