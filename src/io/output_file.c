/* Outputs that end in a descriptor, and the replacing of a file only once the new one is whole. */
#include "base/arena.h"
#include "io/compress.h"
#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 256 << 10, PIPE_BYTES = 1 << 20 };

struct file {
    int descriptor;
    bool owns_descriptor;
    const char *name;
    const char *temporary, *target; /* both NULL when writing in place */
    struct tc_arena strings;
};

static enum tc_status fail_to_write(const struct file *file, struct tc_error *err) {
    if (errno == EPIPE)
        return TC_FAIL(err, TC_CLOSED, "%s: closed by its reader", file->name);
    return TC_FAIL_ERRNO(err, "%s: cannot write", file->name);
}

/* Writes all the pieces, changing them, or sets errno and returns false. */
static bool write_fully(int descriptor, struct iovec *pieces, size_t count) {
    while (count > 0) {
        const ssize_t written =
            TEMP_FAILURE_RETRY(writev(descriptor, pieces, (int)tc_min(count, IOV_MAX)));
        if (written < 0)
            return false;
        size_t left = (size_t)written;
        for (; count > 0 && left >= pieces->iov_len; count--)
            left -= pieces++->iov_len;
        if (count > 0)
            *pieces = (struct iovec){(char *)pieces->iov_base + left, pieces->iov_len - left};
    }
    return true;
}

static enum tc_status write_file(void *sink, struct iovec *pieces, size_t count,
                                 struct tc_error *err) {
    const struct file *file = sink;
    return write_fully(file->descriptor, pieces, count) ? TC_OK : fail_to_write(file, err);
}

static enum tc_status finish_file(void *sink, struct tc_error *err) {
    struct file *file = sink;
    if (!file->owns_descriptor)
        return TC_OK;
    file->owns_descriptor = false;
    if (close(file->descriptor) != 0 ||
        (file->temporary != NULL && rename(file->temporary, file->target) != 0))
        return fail_to_write(file, err);
    file->temporary = NULL;
    return TC_OK;
}

static void destroy_file(void *sink) {
    struct file *file = sink;
    if (file->owns_descriptor)
        close(file->descriptor);
    if (file->temporary != NULL)
        unlink(file->temporary);
    tc_arena_deinit(&file->strings);
    free(file);
}

static const struct tc_sink_ops file_ops = {write_file, finish_file, destroy_file};

static enum tc_status create_file(const char *name, struct file **file, struct tc_error *err) {
    struct file *self = calloc(1, sizeof *self);
    if (self == NULL)
        return TC_FAIL_NOMEM(err);
    self->name = tc_arena_copy(&self->strings, name, strlen(name));
    if (self->name == NULL) {
        destroy_file(self);
        return TC_FAIL_NOMEM(err);
    }
    *file = self;
    return TC_OK;
}

enum tc_status tc_output_create_descriptor(int descriptor, const char *name, struct tc_output **out,
                                           struct tc_error *err) {
    struct file *file;
    TC_TRY(create_file(name, &file, err));
    file->descriptor = descriptor;
    fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES); /* fewer switches to a pipe's reader */
    return tc_output_create(&file_ops, file, BUFFER_BYTES, out, err);
}

/* The path that the name's symbolic links lead to, whether or not a file is there; NULL when memory
 * runs out. The caller's stat has ruled out a loop of links. */
static const char *follow_links(struct file *file) {
    const char *path = file->name;
    char link[PATH_MAX];
    for (ssize_t size; path != NULL && (size = readlink(path, link, sizeof link)) > 0;)
        path = tc_arena_format(&file->strings, "%.*s%.*s",
                               link[0] == '/' ? 0 : (int)(basename(path) - path), path, (int)size,
                               link);
    return path;
}

/* `old` describes the file to be replaced, if any: its permissions are respected. */
static enum tc_status open_beside(struct file *file, const struct stat *old, struct tc_error *err) {
    if (old != NULL && access(file->name, W_OK) != 0)
        return fail_to_write(file, err);
    const char *target = file->target = follow_links(file);
    if (target == NULL)
        return TC_FAIL_NOMEM(err);
    const int directory_size = (int)(basename(target) - target);
    const char *temporary = tc_arena_format(&file->strings, "%.*s.trieconv-%08" PRIx32 ".part",
                                            directory_size, target, arc4random());
    if (temporary == NULL)
        return TC_FAIL_NOMEM(err);
    const mode_t mode = old != NULL ? old->st_mode & ACCESSPERMS : DEFFILEMODE;
    file->descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file->descriptor < 0)
        return fail_to_write(file, err);
    file->owns_descriptor = true;
    file->temporary = temporary;
    if (old != NULL)
        fchmod(file->descriptor, mode); /* undoes the umask, where the file system has modes */
    return TC_OK;
}

static enum tc_status open_file(struct file *file, struct tc_error *err) {
    struct stat old;
    if (stat(file->name, &old) != 0)
        return errno == ENOENT ? open_beside(file, NULL, err) : fail_to_write(file, err);
    if (S_ISREG(old.st_mode))
        return open_beside(file, &old, err);
    file->descriptor = open(file->name, O_WRONLY | O_CLOEXEC);
    file->owns_descriptor = file->descriptor >= 0;
    return file->owns_descriptor ? TC_OK : fail_to_write(file, err);
}

enum tc_status tc_output_create_file(const char *path, struct tc_output **out,
                                     struct tc_error *err) {
    struct file *file;
    TC_TRY(create_file(path, &file, err));
    if (open_file(file, err) != TC_OK) {
        destroy_file(file);
        return err->code;
    }
    const char *temporary = file->temporary;
    struct tc_output *plain;
    TC_TRY(tc_output_create(&file_ops, file, BUFFER_BYTES, &plain, err));
    TC_TRY(tc_compress_output(plain, tc_compression_of_name(path), out, err));
    (*out)->temporary_path = temporary;
    return TC_OK;
}
