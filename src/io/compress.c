#include "io/compress.h"

#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    BUFFER_BYTES = 128 << 10,
    GZIP_LEVEL = 3, /* the last of zlib's fast levels */
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    GZIP_MEMORY_LEVEL = 8,
};

struct compressor {
    struct tc_output *inner;
    ZSTD_CCtx *zstd; /* NULL for gzip */
    z_stream gzip;
};

enum tc_compression tc_compression_of_name(const char *path) {
    const char *extension = strrchr(path, '.');
    if (extension != NULL && strcmp(extension, ".gz") == 0)
        return TC_GZIP;
    return extension != NULL && strcmp(extension, ".zst") == 0 ? TC_ZSTD : TC_UNCOMPRESSED;
}

static enum tc_status push_gzip(struct compressor *self, const char *bytes, size_t size, bool last,
                                struct tc_error *err) {
    self->gzip.next_in = (const Bytef *)bytes;
    self->gzip.avail_in = (uInt)size;
    do {
        self->gzip.next_out = (Bytef *)tc_output_reserve(self->inner, BUFFER_BYTES);
        if (self->gzip.next_out == NULL)
            return tc_output_check(self->inner, err);
        self->gzip.avail_out = BUFFER_BYTES;
        deflate(&self->gzip, last ? Z_FINISH : Z_NO_FLUSH); /* fails only when misused */
        self->inner->next = (char *)self->gzip.next_out;
    } while (self->gzip.avail_out == 0);
    return TC_OK;
}

static enum tc_status push_zstd(struct compressor *self, const char *bytes, size_t size, bool last,
                                struct tc_error *err) {
    ZSTD_inBuffer input = {bytes, size, 0};
    size_t unflushed;
    do {
        ZSTD_outBuffer output = {tc_output_reserve(self->inner, BUFFER_BYTES), BUFFER_BYTES, 0};
        if (output.dst == NULL)
            return tc_output_check(self->inner, err);
        unflushed =
            ZSTD_compressStream2(self->zstd, &output, &input, last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(unflushed))
            return TC_FAIL(err, TC_NOMEM, "cannot compress: %s", ZSTD_getErrorName(unflushed));
        self->inner->next += output.pos;
    } while (last ? unflushed > 0 : input.pos < input.size);
    return TC_OK;
}

static enum tc_status push(struct compressor *self, const char *bytes, size_t size, bool last,
                           struct tc_error *err) {
    return (self->zstd != NULL ? push_zstd : push_gzip)(self, bytes, size, last, err);
}

/* In portions, since zlib counts in 32 bits. */
static enum tc_status write_compressed(void *sink, struct iovec *pieces, size_t count,
                                       struct tc_error *err) {
    for (const struct iovec *piece = pieces; piece < pieces + count; piece++)
        for (size_t done = 0; done < piece->iov_len; done += BUFFER_BYTES)
            TC_TRY(push(sink, (char *)piece->iov_base + done,
                        tc_min(piece->iov_len - done, BUFFER_BYTES), false, err));
    return TC_OK;
}

static enum tc_status finish_compressed(void *sink, struct tc_error *err) {
    struct compressor *self = sink;
    TC_TRY(push(self, "", 0, true, err));
    return tc_output_finish(self->inner, err);
}

static void destroy_compressor(void *sink) {
    struct compressor *self = sink;
    ZSTD_freeCCtx(self->zstd);
    deflateEnd(&self->gzip);
    tc_output_destroy(self->inner);
    free(self);
}

static bool start(struct compressor *self, enum tc_compression compression) {
    if (compression == TC_GZIP)
        return deflateInit2(&self->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS,
                            GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
    self->zstd = ZSTD_createCCtx();
    return self->zstd != NULL &&
           !ZSTD_isError(ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_checksumFlag, 1));
}

enum tc_status tc_compress_output(struct tc_output *inner, enum tc_compression compression,
                                  struct tc_output **out, struct tc_error *err) {
    static const struct tc_sink_ops ops = {write_compressed, finish_compressed, destroy_compressor};
    if (compression == TC_UNCOMPRESSED) {
        *out = inner;
        return TC_OK;
    }
    struct compressor *self = calloc(1, sizeof *self);
    if (self == NULL) {
        tc_output_destroy(inner);
        return TC_FAIL_NOMEM(err);
    }
    self->inner = inner;
    if (!start(self, compression)) {
        destroy_compressor(self);
        return TC_FAIL_NOMEM(err);
    }
    return tc_output_create(&ops, self, BUFFER_BYTES, out, err);
}
