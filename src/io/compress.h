/* gzip and zstd streams, written. */
#ifndef TC_IO_COMPRESS_H
#define TC_IO_COMPRESS_H

#include "io/output.h"

enum tc_compression { TC_UNCOMPRESSED, TC_GZIP, TC_ZSTD, TC_UTF16 /* only read */ };

enum tc_compression tc_compression_of_name(const char *path);

/* An output that compresses into `inner`, as one gzip member or zstd frame, since some viewers read
 * no further. Owns `inner` from here on, even on failure. */
enum tc_status tc_compress_output(struct tc_output *inner, enum tc_compression compression,
                                  struct tc_output **out, struct tc_error *err);

#endif
