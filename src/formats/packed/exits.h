/* The packets of a thread's inferred exits, written and read. */
#ifndef TC_FORMATS_PACKED_EXITS_H
#define TC_FORMATS_PACKED_EXITS_H

#include "formats/packed/packer.h"

/* `exits` is as in unwind/exits.h, for a thread of so many events. Even none are worth storing. */
enum tc_status tc_pack_exits(struct tc_packer *packer, struct tc_thread_id thread,
                             uint64_t event_count, const struct tc_spill *exits,
                             struct tc_error *err);

/* The reader's `read_exits`. */
enum tc_status tc_unpack_exits(const struct tc_log *log, const struct tc_stored_exits *stored,
                               struct tc_spill *exits, struct tc_error *err);

#endif
