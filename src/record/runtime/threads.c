/* Notes what the program does to its threads: the names and the further stacks that it gives them,
 * and the unwinding of pthread_exit and pthread_cancel.
 */
#include "record/runtime/next.h"
#include "record/runtime/writer.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <trieconv/api.h>
#include <ucontext.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved

typedef void *routine_fn(void *);

/* Carries the start routine to a new thread. Not from malloc, which might itself be recorded. */
static struct errand {
    routine_fn *_Atomic routine; /* NULL if the errand is free */
    void *argument;
} errands[1024];

static void note_unwound(void *stack) {
    if (tc_writer_is_open())
        tc_finish_note(tc_reserve(1), TC_NOTE_UNWOUND, 0, (uintptr_t)stack);
}

/* The cleanup runs once the thread's own frames are left, and before any destructor. */
static void *run_thread(void *context) {
    struct errand *errand = context;
    void *argument = errand->argument;
    routine_fn *routine = atomic_exchange(&errand->routine, (routine_fn *)NULL);
    void *result;
    pthread_cleanup_push(note_unwound, __builtin_dwarf_cfa());
    result = routine(argument);
    pthread_cleanup_pop(false);
    return result;
}

/* If all errands are taken, calls that the thread leaves by unwinding end by a guess. */
TC_API int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument) {
    for (struct errand *errand = errands;
         tc_session.pages != NULL && errand < errands + TC_COUNT(errands); errand++) {
        if (errand->routine != NULL ||
            !atomic_compare_exchange_strong(&errand->routine, &(routine_fn *){NULL}, routine))
            continue;
        errand->argument = argument;
        const int failure = TC_NEXT(pthread_create)(thread, attributes, run_thread, errand);
        if (failure != 0)
            errand->routine = (routine_fn *)NULL;
        return failure;
    }
    return TC_NEXT(pthread_create)(thread, attributes, routine, argument);
}

/* A thread that has no stream yet reads its name when it opens one. Every thread's writer is at the
 * same distance from its descriptor. */
static void note_name(pthread_t thread, const char *name) {
    const struct tc_writer *writer = tc_pointer((uintptr_t)&tc_writer - pthread_self() + thread);
    if (tc_session.shared != NULL)
        tc_writer_set_name(writer->identity == tc_process.identity ? writer->tid : 0, name);
}

TC_API int pthread_setname_np(pthread_t thread, const char *name) {
    const int failure = TC_NEXT(pthread_setname_np)(thread, name);
    if (failure == 0)
        note_name(thread, name);
    return failure;
}

TC_API int prctl(int option, ...) {
    unsigned long values[4];
    va_list arguments;
    va_start(arguments, option);
    for (size_t i = 0; i < TC_COUNT(values); i++)
        values[i] = va_arg(arguments, unsigned long);
    va_end(arguments);
    const int result = TC_NEXT(prctl)(option, values[0], values[1], values[2], values[3]);
    if (result == 0 && option == PR_SET_NAME)
        note_name(pthread_self(), tc_pointer(values[0]));
    return result;
}

TC_API int sigaltstack(const stack_t *stack, stack_t *old) {
    struct tc_address_range range = {0};
    const int result = TC_NEXT(sigaltstack)(stack, old);
    if (result != 0 || stack == NULL)
        return result;
    if ((stack->ss_flags & SS_DISABLE) == 0)
        range = (struct tc_address_range){(uintptr_t)stack->ss_sp, stack->ss_size};
    tc_writer_set_signal_stack(range);
    return 0;
}

static void note_fibre(uint64_t start, uint64_t size) {
    if (tc_session.pages != NULL)
        tc_finish_note(tc_reserve(1), TC_NOTE_FIBRE, size, start);
}

#define FOUR(values, at) (values)[at], (values)[(at) + 1], (values)[(at) + 2], (values)[(at) + 3]
#define SIXTEEN(values, at)                                                                        \
    FOUR(values, at), FOUR(values, (at) + 4), FOUR(values, (at) + 8), FOUR(values, (at) + 12)

TC_API void makecontext(ucontext_t *context, void (*function)(void), int count, ...) {
    long values[64] = {0}; /* C cannot pass on a list of any length */
    va_list arguments;
    va_start(arguments, count);
    for (int i = 0; i < count && i < (int)TC_COUNT(values); i++)
        values[i] = va_arg(arguments, long);
    va_end(arguments);
    note_fibre((uintptr_t)context->uc_stack.ss_sp, context->uc_stack.ss_size);
    TC_NEXT(makecontext)
    (context, function, count, SIXTEEN(values, 0), SIXTEEN(values, 16), SIXTEEN(values, 32),
     SIXTEEN(values, 48));
}

/* Boost.Context's. */
TC_API void *make_fcontext(void *top, size_t size, void (*function)(void));

void *make_fcontext(void *top, size_t size, void (*function)(void)) {
    note_fibre((uintptr_t)top - size, size);
    return TC_NEXT(make_fcontext)(top, size, function);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
