/* The target for gzip, zstd and UTF-16: the size of the reads never changes what is read. */
#include "io/decompress.h"
#include "laws.h"

/* A few bytes can stand for gigabytes, which only the limit on the spool stops. */
enum { MAX_DECODED_BYTES = 300 << 10, MAX_READ_BYTES = 8 << 10, LONGEST_CHARACTER = 4 };

enum ending { WHOLE, CUT_SHORT, REFUSED, TOO_LONG };

static enum ending drain(struct tc_stream *stream, size_t read_bytes, struct tc_output *decoded) {
    for (size_t size = 1; size > 0;) {
        uint8_t buffer[MAX_READ_BYTES];
        struct tc_error err;
        if (!succeeded(tc_stream_read(stream, buffer, read_bytes, &size, &err), &err))
            return REFUSED;
        tc_output_bytes(decoded, buffer, size);
        if (bytes_of(decoded).size > MAX_DECODED_BYTES)
            return TOO_LONG;
    }
    return tc_stream_was_cut(stream) ? CUT_SHORT : WHOLE;
}

static enum ending decode(struct bytes input, size_t read_bytes, struct tc_output *decoded) {
    const struct memory_file file = memory_file_open(input);
    struct tc_stream *stream;
    REQUIRE(tc_stream_create(file.descriptor, &stream, &(struct tc_error){0}) == TC_OK);
    const enum ending ending = drain(stream, read_bytes, decoded);
    tc_stream_destroy(stream);
    memory_file_close(&file);
    return ending;
}

void fuzz_stream(struct bytes input) {
    struct tc_output *in_bulk = create_buffer();
    struct tc_output *in_pieces = create_buffer();
    const enum ending ending = decode(input, MAX_READ_BYTES, in_bulk);
    if (ending == WHOLE || ending == CUT_SHORT) {
        REQUIRE(decode(input, LONGEST_CHARACTER + choose_below(300), in_pieces) == ending);
        REQUIRE(are_equal(bytes_of(in_bulk), bytes_of(in_pieces)));
    }
    if (ending != TOO_LONG && one_in(4))
        fuzz_log(input);
    tc_output_destroy(in_bulk);
    tc_output_destroy(in_pieces);
}
