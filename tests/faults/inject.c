/* The allocator is replaced by defining its functions, which reaches into shared libraries. The
 * other calls are wrapped by the linker; see faults.mk. */
#include "faults/inject.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

/* A sanitizer allocates before it is ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

static struct fault armed;
static atomic_size_t calls;
static _Thread_local bool is_exposed;

void arm_fault(struct fault fault) {
    armed = fault;
    calls = 0;
    is_exposed = true;
}

bool disarm_fault(void) {
    is_exposed = false;
    return calls > armed.spared;
}

UNCHECKED static bool fails(enum call call, int reason) {
    if (!is_exposed || call != armed.call)
        return false;
    const size_t earlier = calls++;
    if (earlier < armed.spared || (earlier > armed.spared && !armed.lasts))
        return false;
    if (armed.mishap != NULL) {
        armed.mishap();
        return false;
    }
    errno = reason;
    return true;
}

UNCHECKED static bool fails_to_allocate(size_t bytes) {
    return is_exposed && bytes >= armed.least_bytes && fails(CALL_ALLOCATE, ENOMEM);
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

/* glibc's allocator, and that of a sanitizer if there is one. */
__typeof__(malloc) __libc_malloc, __interceptor_malloc __attribute__((weak));
__typeof__(calloc) __libc_calloc, __interceptor_calloc __attribute__((weak));
__typeof__(realloc) __libc_realloc, __interceptor_realloc __attribute__((weak));
#define REAL(name) (__interceptor_##name != NULL ? __interceptor_##name : __libc_##name)

UNCHECKED void *malloc(size_t size) {
    return fails_to_allocate(size) ? NULL : REAL(malloc)(size);
}

UNCHECKED void *calloc(size_t count, size_t size) {
    return fails_to_allocate(count * size) ? NULL : REAL(calloc)(count, size);
}

UNCHECKED void *realloc(void *memory, size_t size) {
    return fails_to_allocate(size) ? NULL : REAL(realloc)(memory, size);
}

/* A sanitizer's would not go through realloc. */
UNCHECKED void *reallocarray(void *memory, size_t count, size_t size) {
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes))
        return realloc(memory, bytes);
    errno = ENOMEM;
    return NULL;
}

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(pread64);
WRAPPED(pwrite64);
WRAPPED(writev);
WRAPPED(mkostemp64);
WRAPPED(rename);
WRAPPED(pthread_create);

static atomic_size_t bytes_read;

size_t take_bytes_read(void) {
    return atomic_exchange(&bytes_read, 0);
}

ssize_t __wrap_pread64(int descriptor, void *buffer, size_t size, off64_t offset) {
    bytes_read += size;
    return fails(CALL_READ, EIO) ? -1 : __real_pread64(descriptor, buffer, size, offset);
}

ssize_t __wrap_pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    return fails(CALL_WRITE, ENOSPC) ? -1 : __real_pwrite64(descriptor, bytes, size, offset);
}

ssize_t __wrap_writev(int descriptor, const struct iovec *pieces, int count) {
    return fails(CALL_WRITE, ENOSPC) ? -1 : __real_writev(descriptor, pieces, count);
}

int __wrap_mkostemp64(char *pattern, int flags) {
    return fails(CALL_WRITE, ENOSPC) ? -1 : __real_mkostemp64(pattern, flags);
}

int __wrap_rename(const char *from, const char *to) {
    return fails(CALL_WRITE, ENOSPC) ? -1 : __real_rename(from, to);
}

struct thread_start {
    void *(*routine)(void *);
    void *argument;
};

static void *run_exposed(void *allocated) {
    const struct thread_start start = *(struct thread_start *)allocated;
    free(allocated);
    is_exposed = true;
    void *result = start.routine(start.argument);
    is_exposed = false;
    return result;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument) {
    if (!is_exposed)
        return __real_pthread_create(thread, attributes, routine, argument);
    struct thread_start *start = fails(CALL_START_THREAD, EAGAIN) ? NULL : malloc(sizeof *start);
    if (start == NULL)
        return EAGAIN;
    *start = (struct thread_start){routine, argument};
    const int failure = __real_pthread_create(thread, attributes, run_exposed, start);
    if (failure != 0)
        free(start);
    return failure;
}

// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
