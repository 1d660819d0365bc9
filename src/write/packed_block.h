/* One thread's events as the body of a packed log's block. */
#ifndef TC_WRITE_PACKED_BLOCK_H
#define TC_WRITE_PACKED_BLOCK_H

#include "read/packed.h"

enum { TC_MAX_SYMBOLS = UINT16_MAX + 1 };

struct tc_block_encoder;

enum tc_status tc_block_encoder_create(struct tc_block_encoder **encoder, struct tc_error *err);
void tc_block_encoder_destroy(struct tc_block_encoder *encoder);

/* Appends a counted zstd frame to a memory output. */
enum tc_status tc_encode_section(struct tc_block_encoder *encoder, const void *bytes, size_t size,
                                 struct tc_output *body, struct tc_error *err);

/* Encodes as many of the events as one block holds into an empty memory output, and sets the
 * header's `event_count`, `outline_offset` and times. */
enum tc_status tc_encode_block(struct tc_block_encoder *encoder, const struct tc_event *events,
                               size_t count, const struct tc_instant *instants,
                               struct tc_chunk_header *header, struct tc_output *body,
                               struct tc_error *err);

#endif
