/* Runs one function on several threads. Workers share out the work by drawing numbered tickets, and
 * do the parts that must happen in order by taking turns. The first failure stops them all. */
#ifndef TC_BASE_POOL_H
#define TC_BASE_POOL_H

#include "base/common.h"

#include <stdatomic.h>

struct tc_pool;

typedef enum tc_status tc_worker_fn(struct tc_pool *pool, void *context, struct tc_error *err);

/* The caller is one of the workers, so the work is done even if no thread can be started. */
enum tc_status tc_pool_run(size_t workers, tc_worker_fn *work, void *context, struct tc_error *err);

/* The cores that this process may use. */
unsigned tc_pool_cores(void);

/* Draws 0, 1, 2 and so on. False from `count` on, or once a worker has failed. */
bool tc_pool_draw(struct tc_pool *pool, size_t count, size_t *ticket);

/* The ticket whose turn it is. Starts at zero. */
struct tc_turn {
    atomic_size_t ticket;
};

/* Waits until all earlier tickets have passed the turn on. False once a worker has failed; the
 * caller then returns TC_OK, since that failure is the one to report. */
bool tc_pool_await(struct tc_pool *pool, const struct tc_turn *turn, size_t ticket);
void tc_pool_pass(struct tc_pool *pool, struct tc_turn *turn);

#endif
