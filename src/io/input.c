#include "io/input.h"

#include "base/bounds.h"
#include "io/decompress.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { COPY_BYTES = 256 << 10 };

static const char *temporary_directory(void) {
    const char *directory = secure_getenv("TMPDIR");
    return directory != NULL && directory[0] != '\0' ? directory : P_tmpdir;
}

static enum tc_status fail_to_spool(struct tc_error *err) {
    return TC_FAIL_ERRNO(err, "cannot write a temporary file in %s (TMPDIR chooses the place)",
                         temporary_directory());
}

enum tc_status tc_input_open_spool(struct tc_input *input, struct tc_error *err) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/trieconv-XXXXXX", temporary_directory());
    *input = (struct tc_input){.descriptor = mkostemp(path, O_CLOEXEC), .is_spool = true};
    return input->descriptor >= 0 && unlink(path) == 0 ? TC_OK : fail_to_spool(err);
}

enum tc_status tc_input_write(struct tc_input *spool, uint64_t offset, const void *bytes,
                              size_t size, struct tc_error *err) {
    if (size > TC_MAX_SPOOL_BYTES - offset)
        return TC_FAIL(err, TC_LIMIT, "more than %" PRIu64 " GiB in a temporary file",
                       TC_MAX_SPOOL_BYTES >> 30);
    for (size_t done = 0; done < size;) {
        const ssize_t written = TEMP_FAILURE_RETRY(pwrite(
            spool->descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done)));
        if (written < 0)
            return fail_to_spool(err);
        done += (size_t)written;
    }
    spool->size = tc_max(spool->size, offset + size);
    return TC_OK;
}

/* `buffer` holds the stream's first `size` bytes, and has room for COPY_BYTES. */
static enum tc_status copy_stream(struct tc_input *spool, struct tc_stream *stream, uint8_t *buffer,
                                  size_t size, struct tc_progress *progress, struct tc_error *err) {
    TC_TRY(tc_input_open_spool(spool, err));
    while (size > 0) {
        TC_TRY(tc_input_write(spool, spool->size, buffer, size, err));
        tc_progress_advance(progress, size);
        TC_TRY(tc_stream_read(stream, buffer, COPY_BYTES, &size, err));
    }
    spool->compression = tc_stream_compression(stream);
    spool->cut_short = tc_stream_was_cut(stream);
    return TC_OK;
}

/* Replaces the input's descriptor by that of a spool. */
static enum tc_status spool_input(struct tc_input *input, tc_accept_fn *accept, void *context,
                                  const struct tc_work *work, struct tc_error *err) {
    struct tc_input source = *input;
    input->descriptor = -1;
    struct tc_progress progress = {.work = work, .stage = "reading"};
    struct tc_stream *stream = NULL;
    uint8_t *buffer = malloc(COPY_BYTES);
    size_t size = 0;
    enum tc_status status =
        buffer == NULL ? TC_FAIL_NOMEM(err) : tc_stream_create(source.descriptor, &stream, err);
    if (status == TC_OK)
        status = tc_stream_read(stream, buffer, TC_HEAD_BYTES, &size, err);
    if (status == TC_OK && size == 0 && tc_stream_was_cut(stream))
        status = TC_FAIL(err, TC_MALFORMED, "cut short inside the first compressed block");
    if (status == TC_OK && accept != NULL)
        status = accept(context, buffer, size, err);
    if (status == TC_OK)
        status = copy_stream(input, stream, buffer, size, &progress, err);
    tc_progress_end(&progress);
    tc_stream_destroy(stream);
    free(buffer);
    tc_input_close(&source);
    return status;
}

/* Leaves the file's first bytes in `head`. */
static enum tc_status read_ends(const struct tc_input *input, uint8_t head[TC_HEAD_BYTES],
                                uint32_t *checksum, struct tc_error *err) {
    uint8_t tail[TC_HEAD_BYTES];
    const size_t head_size = tc_min(input->size, TC_HEAD_BYTES);
    const size_t tail_size = tc_min(input->size - head_size, TC_HEAD_BYTES);
    TC_TRY(tc_input_read(input, 0, head, head_size, err));
    TC_TRY(tc_input_read(input, input->size - tail_size, tail, tail_size, err));
    *checksum = (uint32_t)crc32_z(crc32_z(0, head, head_size), tail, tail_size);
    return TC_OK;
}

enum tc_status tc_input_open(struct tc_input *input, const char *path, tc_accept_fn *accept,
                             void *context, const struct tc_work *work, struct tc_error *err) {
    *input = (struct tc_input){.descriptor = strcmp(path, "-") == 0
                                                 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                 : open(path, O_RDONLY | O_CLOEXEC)};
    struct stat file;
    if (input->descriptor < 0 || fstat(input->descriptor, &file) != 0)
        return TC_FAIL_ERRNO(err, "cannot open");
    if (S_ISREG(file.st_mode) && lseek(input->descriptor, 0, SEEK_CUR) == 0) {
        input->size = (uint64_t)file.st_size;
        uint8_t head[TC_HEAD_BYTES];
        const size_t size = tc_min(input->size, sizeof head);
        TC_TRY(read_ends(input, head, &input->ends, err));
        if (tc_compression_of_bytes(head, size) == TC_UNCOMPRESSED)
            return accept != NULL ? accept(context, head, size, err) : TC_OK;
    }
    return spool_input(input, accept, context, work, err);
}

void tc_input_close(struct tc_input *input) {
    if (input->descriptor >= 0)
        close(input->descriptor);
    input->descriptor = -1;
}

enum tc_status tc_input_read(const struct tc_input *input, uint64_t offset, void *buffer,
                             size_t size, struct tc_error *err) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = TEMP_FAILURE_RETRY(
            pread(input->descriptor, (char *)buffer + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return TC_FAIL_ERRNO(err, "byte %" PRIu64 ": cannot read", offset + done);
        if (got == 0)
            return TC_FAIL(err, TC_IO, "byte %" PRIu64 ": the file shrank while it was read",
                           offset + done);
        done += (size_t)got;
    }
    return TC_OK;
}

enum tc_status tc_input_read_header(const struct tc_input *input, void *header, size_t size,
                                    struct tc_error *err) {
    if (input->size < size)
        return TC_FAIL(err, TC_MALFORMED, "byte %" PRIu64 ": cut short inside the %zu-byte header",
                       input->size, size);
    return tc_input_read(input, 0, header, size, err);
}

enum tc_status tc_input_check_unchanged(const struct tc_input *input, struct tc_error *err) {
    if (input->descriptor < 0 || input->is_spool)
        return TC_OK;
    uint8_t head[TC_HEAD_BYTES];
    uint32_t ends;
    TC_TRY(read_ends(input, head, &ends, err));
    return ends == input->ends ? TC_OK : TC_FAIL_CHANGED(err);
}
