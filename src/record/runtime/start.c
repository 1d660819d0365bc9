/* The recorder is linked to start first, before the C library and any sanitizer, so that sleds are
 * patched before a constructor runs. Little of the C library may be used that early. */
#include "record/protocol/environment.h"
#include "record/runtime/hooks.h"
#include "record/runtime/loader.h"
#include "record/runtime/next.h"

__attribute__((constructor)) static void start(int argc, char **argv, char **environment) {
    tc_find_next_functions();
    uint64_t ticket;
    if (tc_session_open(argc > 0 ? argv[0] : "", environment, &ticket)) {
        tc_writer_start((uintptr_t)argv);
        tc_loader_watch();
        /* Last, so that the collector always sees the ticket, or else the memory attached. */
        tc_ticket_hand_in(tc_session.shared, ticket);
    }
    tc_hooks_start();
}
