/* An input that any thread can read at any offset. A plain file is read in place, with pread:
 * mapped pages would count as memory, and would fault if the file shrank. A pipe or a compressed
 * file is first spooled to an unlinked temporary file. */
#ifndef TC_IO_INPUT_H
#define TC_IO_INPUT_H

#include "base/progress.h"
#include "io/compress.h"

struct tc_input {
    int descriptor; /* -1 when closed */
    uint64_t size;  /* when opened; what is appended later is not read */
    uint32_t ends;  /* a checksum of a plain file's first and last bytes, when opened */
    bool is_spool;
    enum tc_compression compression;
    bool cut_short; /* the compressed stream ended inside a frame */
};

enum { TC_HEAD_BYTES = 4096 };

/* Accepts or refuses an input by its first bytes, before any is spooled. If it gets fewer than half
 * of TC_HEAD_BYTES, they are the whole input. */
typedef enum tc_status tc_accept_fn(void *context, const uint8_t *head, size_t size,
                                    struct tc_error *err);

/* "-" is standard input. `accept` may be NULL. Messages do not name the path. Close the input even
 * on failure. */
enum tc_status tc_input_open(struct tc_input *input, const char *path, tc_accept_fn *accept,
                             void *context, const struct tc_work *work, struct tc_error *err);
/* Opens an empty, unlinked file in $TMPDIR, to be filled by tc_input_write. */
enum tc_status tc_input_open_spool(struct tc_input *input, struct tc_error *err);
void tc_input_close(struct tc_input *input);

/* Writes over what is there, or on from the end. */
enum tc_status tc_input_write(struct tc_input *spool, uint64_t offset, const void *bytes,
                              size_t size, struct tc_error *err);
/* The range must lie within the input's size. */
enum tc_status tc_input_read(const struct tc_input *input, uint64_t offset, void *buffer,
                             size_t size, struct tc_error *err);

/* The first `size` bytes, which a sound input has. */
enum tc_status tc_input_read_header(const struct tc_input *input, void *header, size_t size,
                                    struct tc_error *err);

/* Fails if the file has been cut or written anew since it was opened, as its two ends show. Passes
 * if it has only grown, and for a spool or an input that is closed. */
enum tc_status tc_input_check_unchanged(const struct tc_input *input, struct tc_error *err);

#endif
