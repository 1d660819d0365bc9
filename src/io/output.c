#include "io/output.h"

#include "base/digits.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_MEMORY_BYTES = 256,
    DIRECT_WRITE_BYTES = 32 << 10, /* from here on, a copy costs more than a system call */
};

enum tc_status tc_output_create(const struct tc_sink_ops *ops, void *sink, size_t buffer_bytes,
                                struct tc_output **out, struct tc_error *err) {
    struct tc_output *self = malloc(sizeof *self);
    char *buffer = malloc(buffer_bytes + 1);
    if (self == NULL || buffer == NULL) {
        free(self);
        free(buffer);
        if (ops != NULL && ops->destroy != NULL)
            ops->destroy(sink);
        return TC_FAIL_NOMEM(err);
    }
    *self = (struct tc_output){.begin = buffer,
                               .next = buffer,
                               .end = buffer + buffer_bytes,
                               .ops = ops,
                               .sink = sink,
                               .unlisted = buffer};
    *out = self;
    return TC_OK;
}

enum tc_status tc_output_create_memory(struct tc_output **out, struct tc_error *err) {
    return tc_output_create(NULL, NULL, FIRST_MEMORY_BYTES, out, err);
}

void tc_output_destroy(struct tc_output *out) {
    if (out == NULL)
        return;
    if (out->ops != NULL && out->ops->destroy != NULL)
        out->ops->destroy(out->sink);
    free(out->pieces.items);
    free(out->begin);
    free(out);
}

static bool has_failed(const struct tc_output *out) {
    return out->failure.code != TC_OK;
}

/* Leaves no room, so that every later write takes the slow path and is dropped there. */
static void stop_writing(struct tc_output *out) {
    out->end = out->next = out->unlisted = out->begin;
    out->pieces.count = 0;
}

static void write_to_sink(struct tc_output *out, struct iovec *pieces, size_t count) {
    for (size_t i = 0; i < count; i++)
        out->written += pieces[i].iov_len;
    if (count > 0 && !has_failed(out) &&
        out->ops->write(out->sink, pieces, count, &out->failure) != TC_OK)
        stop_writing(out);
}

TC_INLINE void list_piece(struct tc_output *out, const void *bytes, size_t size) {
    if (size > 0 &&
        TC_PUSH(&out->pieces, ((struct iovec){(void *)bytes, size}), &out->failure) != TC_OK)
        stop_writing(out);
}

TC_INLINE void list_buffered(struct tc_output *out) {
    list_piece(out, out->unlisted, (size_t)(out->next - out->unlisted));
    out->unlisted = out->next;
}

void tc_output_flush(struct tc_output *out) {
    if (out->ops == NULL)
        return;
    list_buffered(out);
    write_to_sink(out, out->pieces.items, out->pieces.count);
    out->pieces.count = 0;
    out->next = out->unlisted = out->begin;
}

static void copy(struct tc_output *out, const void *bytes, size_t size) {
    char *at = tc_output_reserve(out, size);
    if (at != NULL && size > 0)
        out->next = tc_put_bytes(at, bytes, size);
}

void tc_output_send(struct tc_output *out, struct iovec *pieces, size_t count) {
    if (out->ops != NULL && (count > 1 || pieces[0].iov_len >= DIRECT_WRITE_BYTES)) {
        tc_output_flush(out);
        write_to_sink(out, pieces, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        copy(out, pieces[i].iov_base, pieces[i].iov_len);
}

void tc_output_lend(struct tc_output *out, const void *bytes, size_t size) {
    if (out->ops == NULL || size < TC_LEAST_LOAN_BYTES) {
        copy(out, bytes, size);
        return;
    }
    list_buffered(out);
    list_piece(out, bytes, size);
}

char *tc_output_make_room(struct tc_output *out, size_t size) {
    tc_output_flush(out);
    if (has_failed(out))
        return NULL;
    if ((size_t)(out->end - out->next) < size) {
        const size_t used = tc_output_buffered(out);
        const size_t capacity = tc_max(used + size, 2 * used);
        char *buffer = realloc(out->begin, capacity + 1);
        if (buffer == NULL) {
            (void)TC_FAIL_NOMEM(&out->failure);
            stop_writing(out);
            return NULL;
        }
        out->begin = out->unlisted = buffer;
        out->next = buffer + used;
        out->end = buffer + capacity;
    }
    return out->next;
}

enum tc_status tc_output_check(const struct tc_output *out, struct tc_error *err) {
    if (has_failed(out))
        *err = out->failure;
    return out->failure.code;
}

enum tc_status tc_output_finish(struct tc_output *out, struct tc_error *err) {
    tc_output_flush(out);
    TC_TRY(tc_output_check(out, err));
    return out->ops != NULL && out->ops->finish != NULL ? out->ops->finish(out->sink, err) : TC_OK;
}

uint64_t tc_output_written(const struct tc_output *out) {
    return out->written;
}

const char *tc_output_temporary_path(const struct tc_output *out) {
    return out->temporary_path;
}

const char *tc_output_text(const struct tc_output *out, size_t *size) {
    if (size != NULL)
        *size = tc_output_buffered(out);
    *out->next = '\0';
    return out->begin;
}

void tc_output_bytes(struct tc_output *out, const void *bytes, size_t size) {
    if (size >= DIRECT_WRITE_BYTES)
        tc_output_send(out, &(struct iovec){(void *)bytes, size}, 1);
    else
        copy(out, bytes, size);
}

void tc_output_string(struct tc_output *out, const char *text) {
    tc_output_bytes(out, text, strlen(text));
}

void tc_output_number(struct tc_output *out, uint64_t value) {
    char *at = tc_output_reserve(out, TC_NUMBER_BYTES);
    if (at != NULL)
        out->next = tc_put_number(at, value);
}

void tc_output_varint(struct tc_output *out, uint64_t value) {
    char *at = tc_output_reserve(out, TC_NUMBER_BYTES);
    if (at != NULL)
        out->next = tc_put_varint(at, value);
}

void tc_output_format(struct tc_output *out, const char *format, ...) {
    size_t size = 0;
    size_t room;
    do { /* twice at most: the first try tells the size */
        if (tc_output_reserve(out, size) == NULL)
            return;
        room = (size_t)(out->end - out->next);
        va_list arguments;
        va_start(arguments, format);
        size = (size_t)vsnprintf(out->next, room + 1, format, arguments);
        va_end(arguments);
    } while (size > room);
    out->next += size;
}
