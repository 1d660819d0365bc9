#include "base/pool.h"

#include <pthread.h>
#include <sched.h>

enum {
    MAX_WORKERS = 64,
    /* A turn usually comes within microseconds, sooner than a sleeping thread would wake. */
    LOOKS_BEFORE_YIELD = 4000,
    YIELDS_BEFORE_SLEEP = 400,
};

struct tc_pool {
    tc_worker_fn *work;
    void *context;
    atomic_size_t next_ticket;
    atomic_bool failed;
    atomic_size_t sleepers;
    struct tc_error *first_error;
    pthread_mutex_t sleeping;
    pthread_cond_t changed;
    cpu_set_t cores; /* that the caller may use */
};

static void wake_all(struct tc_pool *pool) {
    pthread_mutex_lock(&pool->sleeping);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->sleeping);
}

static void *run_worker(void *argument) {
    struct tc_pool *pool = argument;
    struct tc_error err;
    if (pool->work(pool, pool->context, &err) != TC_OK && !atomic_exchange(&pool->failed, true)) {
        *pool->first_error = err;
        wake_all(pool);
    }
    return NULL;
}

static void *run_on_any_core(void *argument) {
    const struct tc_pool *pool = argument;
    sched_setaffinity(0, sizeof pool->cores, &pool->cores);
    return run_worker(argument);
}

/* Linux may leave a new thread on its parent's core for as long as a whole job takes, so it starts
 * on another. */
static bool start_elsewhere(struct tc_pool *pool, pthread_t *thread) {
    cpu_set_t others = pool->cores;
    CPU_CLR((size_t)sched_getcpu(), &others);
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    if (CPU_COUNT(&others) > 0)
        pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    const bool started = pthread_create(thread, &attributes, run_on_any_core, pool) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

enum tc_status tc_pool_run(size_t workers, tc_worker_fn *work, void *context,
                           struct tc_error *err) {
    struct tc_pool pool = {.work = work,
                           .context = context,
                           .first_error = err,
                           .sleeping = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER};
    sched_getaffinity(0, sizeof pool.cores, &pool.cores);
    pthread_t threads[MAX_WORKERS];
    size_t started = 0;
    while (started + 1 < tc_min(workers, MAX_WORKERS) && start_elsewhere(&pool, &threads[started]))
        started++;
    run_worker(&pool);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return pool.failed ? err->code : TC_OK;
}

unsigned tc_pool_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

bool tc_pool_draw(struct tc_pool *pool, size_t count, size_t *ticket) {
    *ticket = atomic_fetch_add(&pool->next_ticket, 1);
    return *ticket < count && !pool->failed;
}

static bool must_wait(const struct tc_pool *pool, const struct tc_turn *turn, size_t ticket) {
    return turn->ticket != ticket && !pool->failed;
}

bool tc_pool_await(struct tc_pool *pool, const struct tc_turn *turn, size_t ticket) {
    for (int i = 0; i < LOOKS_BEFORE_YIELD && must_wait(pool, turn, ticket); i++)
        continue;
    for (int i = 0; i < YIELDS_BEFORE_SLEEP && must_wait(pool, turn, ticket); i++)
        sched_yield();
    if (must_wait(pool, turn, ticket)) {
        pthread_mutex_lock(&pool->sleeping);
        pool->sleepers++;
        while (must_wait(pool, turn, ticket))
            pthread_cond_wait(&pool->changed, &pool->sleeping);
        pool->sleepers--;
        pthread_mutex_unlock(&pool->sleeping);
    }
    return !pool->failed;
}

void tc_pool_pass(struct tc_pool *pool, struct tc_turn *turn) {
    turn->ticket++;
    if (pool->sleepers > 0)
        wake_all(pool);
}
