#include "program/names/watchdog.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000, CHECK_INTERVAL_NS = 10000000 };

static void *run_task(void *argument) {
    const struct tc_watched_task *task = argument;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    task->run(task->context);
    return NULL;
}

static bool start(struct tc_watched_task *task, pthread_t *thread) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    const bool started = pthread_attr_setstacksize(&attributes, task->stack_bytes) == 0 &&
                         pthread_create(thread, &attributes, run_task, task) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

/* 0 for the clock of a thread that has ended. */
static uint64_t read_ns(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static bool joins_soon(pthread_t thread) {
    const uint64_t ns = read_ns(CLOCK_REALTIME) + CHECK_INTERVAL_NS;
    const struct timespec deadline = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    return pthread_timedjoin_np(thread, NULL, &deadline) != ETIMEDOUT;
}

bool tc_watchdog_run(struct tc_watched_task task) {
    pthread_t thread;
    if (!start(&task, &thread))
        return false;
    while (!joins_soon(thread)) {
        clockid_t clock;
        if (pthread_getcpuclockid(thread, &clock) == 0 && read_ns(clock) > task.most_ns) {
            pthread_cancel(thread);
            pthread_join(thread, NULL);
            return false;
        }
    }
    return true;
}
