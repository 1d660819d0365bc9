/* A descriptor read once from start to end, decompressed if its first bytes say gzip or zstd, and
 * made UTF-8 if they say UTF-16. */
#ifndef TC_IO_DECOMPRESS_H
#define TC_IO_DECOMPRESS_H

#include "io/compress.h"

struct tc_stream;

enum { TC_MAGIC_BYTES = 4 };

enum tc_compression tc_compression_of_bytes(const uint8_t *bytes, size_t size);

/* The descriptor stays the caller's. */
enum tc_status tc_stream_create(int descriptor, struct tc_stream **stream, struct tc_error *err);
void tc_stream_destroy(struct tc_stream *stream);

/* Fills `capacity`, give or take a character, unless the stream ends. */
enum tc_status tc_stream_read(struct tc_stream *stream, uint8_t *buffer, size_t capacity,
                              size_t *size, struct tc_error *err);

enum tc_compression tc_stream_compression(const struct tc_stream *stream);
/* Once the stream has ended: whether it was cut short inside a compressed frame. */
bool tc_stream_was_cut(const struct tc_stream *stream);

#endif
