/* Whether one traced function reached another by a tail call. The instruction after a tail sled
 * says where it leads, but a log does not say which of a function's sleds fired, so all count.
 *
 * Direct jumps make a graph, of which only the part in question is read. An indirect jump can lead
 * to any function whose address is taken. Any thread may ask. */
#ifndef TC_PROGRAM_CODE_TAIL_CALLS_H
#define TC_PROGRAM_CODE_TAIL_CALLS_H

#include "program/jump_kind.h"
#include "program/map.h"

struct tc_tail_calls;

enum tc_status tc_tail_calls_create(struct tc_tail_calls **calls, struct tc_error *err);
void tc_tail_calls_destroy(struct tc_tail_calls *calls);

/* Adds a file of the program. The map is borrowed, and ignored unless we can read its code. */
enum tc_status tc_tail_calls_add(struct tc_tail_calls *calls, const struct tc_map *map,
                                 struct tc_error *err);

/* These two are about the files so far, and not for while another thread adds one. */
bool tc_tail_calls_have_code(const struct tc_tail_calls *calls);
/* Whether a plain exit can be a jump, as on aarch64. */
bool tc_tail_calls_may_look_plain(const struct tc_tail_calls *calls);

/* The start of a function. `map` may be NULL, for one that is in none. */
struct tc_mapped_address {
    const struct tc_map *map;
    uint64_t address;
};

/* For an exit of `from` that the entry of `to` follows. `is_tail_exit` is what the log says. */
enum tc_status tc_tail_calls_judge(struct tc_tail_calls *calls, struct tc_mapped_address from,
                                   bool is_tail_exit, struct tc_mapped_address to,
                                   enum tc_jump *jump, struct tc_error *err);

#endif
