/* One thread's events as the body of a packed log's block. */
#ifndef TC_FORMATS_PACKED_BLOCK_H
#define TC_FORMATS_PACKED_BLOCK_H

#include "formats/packed/packed.h"

enum { TC_MAX_SYMBOLS = UINT16_MAX + 1 };

struct tc_block_encoder;

/* Events of one thread. `texts` is what those that have text index. */
struct tc_event_list {
    const struct tc_event *events;
    size_t count;
    const struct tc_instant *texts;
};

/* With `hurries`, blocks are a little larger and take half the time. */
enum tc_status tc_block_encoder_create(bool hurries, struct tc_block_encoder **encoder,
                                       struct tc_error *err);
void tc_block_encoder_destroy(struct tc_block_encoder *encoder);

/* Both of these give a packet's body, which is lent until the next call, and set the header's size
 * and the checksum of the body. */

/* The body is one section. */
enum tc_status tc_encode_section(struct tc_block_encoder *encoder, const void *bytes, size_t size,
                                 struct tc_packet_header *header, const char **body,
                                 struct tc_error *err);
/* Takes as many of the events as one block holds, and sets the header's `event_count`,
 * `outline_offset` and times. */
enum tc_status tc_encode_block(struct tc_block_encoder *encoder, struct tc_event_list list,
                               struct tc_packet_header *header, const char **body,
                               struct tc_error *err);

#endif
