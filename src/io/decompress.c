#include "io/decompress.h"

#include "base/bounds.h"
#include "base/bytes.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { SOURCE_BYTES = 128 << 10, GZIP_WINDOW_BITS = MAX_WBITS + 16 };

struct tc_stream {
    int descriptor;
    enum tc_compression compression;
    ZSTD_DCtx *zstd;
    z_stream gzip;
    iconv_t utf16;
    bool source_ended, inside_frame;
    uint64_t source_offset; /* of source_bytes[0] */
    uint64_t produced;
    ZSTD_inBuffer source;
    uint8_t source_bytes[SOURCE_BYTES];
};

enum tc_compression tc_compression_of_bytes(const uint8_t *bytes, size_t size) {
    if (size < TC_MAGIC_BYTES)
        return TC_UNCOMPRESSED;
    const uint32_t magic = tc_load32(bytes, false);
    if (magic == ZSTD_MAGICNUMBER ||
        (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return TC_ZSTD;
    if (tc_load16(bytes, false) == 0xfeff || tc_load16(bytes, true) == 0xfeff)
        return TC_UTF16;
    return memcmp(bytes, "\x1f\x8b\x08", 3) == 0 ? TC_GZIP : TC_UNCOMPRESSED;
}

static enum tc_status refill(struct tc_stream *self, struct tc_error *err) {
    const size_t kept = self->source.size - self->source.pos;
    memmove(self->source_bytes, self->source_bytes + self->source.pos, kept);
    self->source_offset += self->source.pos;
    self->source = (ZSTD_inBuffer){self->source_bytes, kept, 0};
    while (self->source.size < TC_MAGIC_BYTES && !self->source_ended) {
        const ssize_t size =
            TEMP_FAILURE_RETRY(read(self->descriptor, self->source_bytes + self->source.size,
                                    SOURCE_BYTES - self->source.size));
        if (size < 0)
            return TC_FAIL_ERRNO(err, "cannot read");
        self->source.size += (size_t)size;
        self->source_ended = size == 0;
    }
    return TC_OK;
}

static enum tc_status start(struct tc_stream *self, struct tc_error *err) {
    TC_TRY(refill(self, err));
    self->compression = tc_compression_of_bytes(self->source_bytes, self->source.size);
    if (self->compression == TC_GZIP && inflateInit2(&self->gzip, GZIP_WINDOW_BITS) != Z_OK)
        return TC_FAIL_NOMEM(err);
    if (self->compression == TC_UTF16) {
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)converter == -1)
            return TC_FAIL_ERRNO(err, "cannot read UTF-16");
        self->utf16 = converter;
    }
    if (self->compression == TC_ZSTD) {
        self->zstd = ZSTD_createDCtx();
        if (self->zstd == NULL)
            return TC_FAIL_NOMEM(err);
    }
    return TC_OK;
}

enum tc_status tc_stream_create(int descriptor, struct tc_stream **stream, struct tc_error *err) {
    struct tc_stream *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->descriptor = descriptor;
    const enum tc_status status = start(self, err);
    if (status == TC_OK)
        *stream = self;
    else
        tc_stream_destroy(self);
    return status;
}

void tc_stream_destroy(struct tc_stream *stream) {
    if (stream == NULL)
        return;
    ZSTD_freeDCtx(stream->zstd);
    inflateEnd(&stream->gzip);
    if (stream->utf16 != NULL)
        iconv_close(stream->utf16);
    free(stream);
}

static enum tc_status fail_to_decode(const struct tc_stream *self, const char *cause,
                                     struct tc_error *err) {
    return TC_FAIL(err, TC_MALFORMED, "cannot decode near byte %" PRIu64 ": %s",
                   self->source_offset + self->source.pos, cause);
}

static enum tc_status step_plain(struct tc_stream *self, ZSTD_outBuffer *output) {
    const size_t size = tc_min(output->size - output->pos, self->source.size - self->source.pos);
    memcpy((uint8_t *)output->dst + output->pos, self->source_bytes + self->source.pos, size);
    output->pos += size;
    self->source.pos += size;
    return TC_OK;
}

static enum tc_status step_zstd(struct tc_stream *self, ZSTD_outBuffer *output,
                                struct tc_error *err) {
    const size_t wanted = ZSTD_decompressStream(self->zstd, output, &self->source);
    self->inside_frame = wanted != 0;
    if (ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation)
        return TC_FAIL_NOMEM(err);
    if (ZSTD_getErrorCode(wanted) == ZSTD_error_frameParameter_windowTooLarge)
        return TC_FAIL(err, TC_LIMIT,
                       "needs a window of more than 128 MiB; pipe it in from zstd -dc --long=31");
    return ZSTD_isError(wanted) ? fail_to_decode(self, ZSTD_getErrorName(wanted), err) : TC_OK;
}

static enum tc_status step_gzip(struct tc_stream *self, ZSTD_outBuffer *output,
                                struct tc_error *err) {
    z_stream *gzip = &self->gzip;
    if (!self->inside_frame && self->source_bytes[self->source.pos] == 0) {
        self->source.pos++; /* padding after a member, which gzip ignores too */
        return TC_OK;
    }
    gzip->next_in = self->source_bytes + self->source.pos;
    gzip->avail_in = (uInt)(self->source.size - self->source.pos);
    gzip->next_out = (uint8_t *)output->dst + output->pos;
    gzip->avail_out = (uInt)(output->size - output->pos);
    const int result = inflate(gzip, Z_NO_FLUSH);
    self->source.pos = self->source.size - gzip->avail_in;
    output->pos = output->size - gzip->avail_out;
    self->inside_frame = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        inflateReset(gzip); /* another member may follow */
    else if (result == Z_MEM_ERROR)
        return TC_FAIL_NOMEM(err);
    else if (result != Z_OK && result != Z_BUF_ERROR)
        return fail_to_decode(self, gzip->msg != NULL ? gzip->msg : zError(result), err);
    return TC_OK;
}

static enum tc_status step_utf16(struct tc_stream *self, ZSTD_outBuffer *output,
                                 struct tc_error *err) {
    char *from = (char *)self->source_bytes + self->source.pos;
    char *to = (char *)output->dst + output->pos;
    size_t left = self->source.size - self->source.pos;
    size_t room = output->size - output->pos;
    const int fault = iconv(self->utf16, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
    self->source.pos = self->source.size - left;
    output->pos = output->size - room;
    if (fault == E2BIG)
        output->size = output->pos;
    if (fault == EILSEQ || (fault == EINVAL && self->source_ended))
        return fail_to_decode(self, "not UTF-16", err);
    return fault == EINVAL ? refill(self, err) : TC_OK;
}

static enum tc_status step(struct tc_stream *self, ZSTD_outBuffer *output, struct tc_error *err) {
    if (self->compression == TC_UNCOMPRESSED)
        return step_plain(self, output);
    if (self->compression == TC_UTF16)
        return step_utf16(self, output, err);
    return (self->compression == TC_ZSTD ? step_zstd : step_gzip)(self, output, err);
}

// NOLINTNEXTLINE(readability-non-const-parameter): written through `output`
enum tc_status tc_stream_read(struct tc_stream *stream, uint8_t *buffer, size_t capacity,
                              size_t *size, struct tc_error *err) {
    ZSTD_outBuffer output = {buffer, capacity, 0};
    while (output.pos < output.size) {
        if (stream->source.pos == stream->source.size)
            TC_TRY(refill(stream, err));
        const bool starved = stream->source.size == 0;
        const size_t before = output.pos;
        if (!starved || stream->inside_frame) /* a decoder may still hold bytes */
            TC_TRY(step(stream, &output, err));
        if (starved && output.pos == before)
            break;
    }
    stream->produced += output.pos;
    if (stream->produced > TC_FREE_EXPANSION_BYTES &&
        stream->produced / TC_MAX_EXPANSION > stream->source_offset + stream->source.pos)
        return TC_FAIL(err, TC_LIMIT,
                       "expands more than %d times; if it is sound, decompress it first",
                       TC_MAX_EXPANSION);
    *size = output.pos;
    return TC_OK;
}

enum tc_compression tc_stream_compression(const struct tc_stream *stream) {
    return stream->compression;
}

bool tc_stream_was_cut(const struct tc_stream *stream) {
    return stream->inside_frame;
}
