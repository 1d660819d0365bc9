/* Writes a packed log (docs/packed.md) as its events come. Calls may come in any order; where one
 * says again what an earlier one said, the later stands. Several threads may use a packer at once.
 */
#ifndef TC_FORMATS_PACKED_PACKER_H
#define TC_FORMATS_PACKED_PACKER_H

#include "formats/packed/block.h"

struct tc_packer;

/* `out` is borrowed, and is the caller's to finish. */
enum tc_status tc_packer_create(struct tc_output *out, struct tc_packer **packer,
                                struct tc_error *err);
void tc_packer_destroy(struct tc_packer *packer);

enum tc_status tc_packer_clock(struct tc_packer *packer, const struct tc_records_header *header,
                               struct tc_error *err);
enum tc_status tc_packer_thread(struct tc_packer *packer, struct tc_thread_id thread,
                                const char *name, const char *process_name, struct tc_error *err);
/* Ids are above 0. */
enum tc_status tc_packer_function(struct tc_packer *packer, uint32_t id,
                                  const struct tc_symbol *symbol, struct tc_error *err);

/* In order of id. */
enum tc_status tc_packer_address(struct tc_packer *packer,
                                 const struct tc_function_address *function, struct tc_error *err);
/* All that there are so far. */
enum tc_status tc_packer_omissions(struct tc_packer *packer, const struct tc_omission *omissions,
                                   size_t count, struct tc_error *err);

/* Writes a packet whose body is what the memory output holds, and empties that. */
enum tc_status tc_packer_section(struct tc_packer *packer, struct tc_packet_header header,
                                 struct tc_output *entries, struct tc_error *err);

/* One thread's events that wait for their block. All zero but `thread` and `flags` is empty. */
struct tc_lane {
    struct tc_thread_id thread;
    uint16_t flags; /* of the next block */
    uint32_t blocks_written;
    TC_VECTOR(struct tc_event) events; /* an entry comes with its arguments */
    TC_VECTOR(struct tc_instant) texts;
    struct tc_arena text_bytes;
    size_t text_size;
};

/* Frees the memory of its events. The lane can take more. */
void tc_lane_release(struct tc_lane *lane);
/* Gives the event, which is one of the lane's, a copy of the text. */
enum tc_status tc_lane_add_text(struct tc_lane *lane, struct tc_event *event,
                                struct tc_instant text, struct tc_error *err);
/* Whether more would make its block no better. */
bool tc_lane_is_full(const struct tc_lane *lane);

/* Writes the lane's events, and empties it. Each thread that does so has an encoder of its own. */
enum tc_status tc_packer_write_lane(struct tc_packer *packer, struct tc_block_encoder *encoder,
                                    struct tc_lane *lane, struct tc_error *err);

/* Of all lanes, so far. */
uint64_t tc_packer_block_count(const struct tc_packer *packer);

/* Hands all so far to the output's sink, so that a file that ends here holds it. */
enum tc_status tc_packer_flush(struct tc_packer *packer, struct tc_error *err);
/* Flushes, and writes the index. No other thread may use the packer any more. */
enum tc_status tc_packer_finish(struct tc_packer *packer, struct tc_error *err);

#endif
