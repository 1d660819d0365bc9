/* The least that a recorder of XRay's sleds could do: a timestamp and one store. Linked into a
 * program, it has XRay's runtime patch the sleds if the environment has BARE_HANDLER. */
#include "record/protocol/machine.h"

#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier): XRay's interface, whose header is C++ only
int __xray_set_handler(void (*handler)(int32_t function, int kind));
int __xray_patch(void);
// NOLINTEND(bugprone-reserved-identifier)

static _Thread_local volatile uint64_t ring[1 << 12];
static _Thread_local size_t count;

static void handle(int32_t function, int kind) {
    ring[count++ % TC_COUNT(ring)] = tc_ticks() << 24 | (uint64_t)function << 2 | (uint64_t)kind;
}

__attribute__((constructor)) static void start(void) {
    if (getenv("BARE_HANDLER") != NULL && (__xray_set_handler(handle) != 1 || __xray_patch() != 1))
        abort();
}
