/* Points XRay's sleds at the recorder.
 *
 * A sled is room in a function for a call. Unpatched, its first instruction jumps over the rest, or
 * returns. That *head* is written last, in one store, and a patched sled keeps all registers and
 * holds no id. So storing one head or the other turns a sled off and on while threads run it. */
#ifndef TC_RECORD_RUNTIME_SLEDS_H
#define TC_RECORD_RUNTIME_SLEDS_H

#include "program/sled_kind.h"
#include "record/runtime/mappings.h"
#include "record/runtime/writer.h"

/* Counts the sleds that it cannot patch as omissions, under `name`. */
void tc_patch_sleds(const struct tc_mapping *mapping, const char *name);
/* Has the loader's empty function call tc_loader_changed. */
bool tc_patch_loader(uint64_t function);

/* Of all the memory pages that the range touches. */
bool tc_protect(struct tc_address_range range, uint32_t protection);

/* The rest is each machine's own. A direct call reaches only so far, so it goes to an *island*: a
 * page near the code, that leads on to the recorder. */

extern TC_HIDDEN const uint64_t tc_call_reach; /* 0 on a machine whose sleds are unknown */

void tc_fill_island(void *island);
/* Both give false, and change nothing, if the code is not as expected. */
bool tc_patch_sled(void *sled, enum tc_sled_kind kind, const void *island);
bool tc_patch_empty_function(void *function, const void *island);

/* For the machines' trampolines. */
void tc_sled_argument(uint64_t sled, uint64_t top, uint64_t argument);
/* `type` is above UINT16_MAX for a custom event. */
void tc_sled_event(uint64_t stack, uint64_t type, uint64_t data, uint64_t size);

#endif
