/* A machine whose sleds the recorder does not know. No island is within reach, so nothing is
 * patched, and the user is told. Hooks and scopes are still recorded. */
#include "record/runtime/sleds.h"

#if !defined(__x86_64__) && !defined(__aarch64__)

const uint64_t tc_call_reach = 0;

void tc_make_room_keeping_registers(void) {
    tc_writer_make_room();
}

void tc_fill_island(void *island) {
    (void)island;
}

bool tc_patch_sled(void *sled, enum tc_sled_kind kind, const void *island) {
    (void)sled, (void)kind, (void)island;
    return false;
}

bool tc_patch_empty_function(void *function, const void *island) {
    (void)function, (void)island;
    return false;
}

#endif
