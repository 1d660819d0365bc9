#include "base/progress.h"

void tc_progress_advance(struct tc_progress *progress, uint64_t amount) {
    const struct tc_work *work = progress->work;
    if (work->progress == NULL)
        return;
    progress->done += amount;
    if (!atomic_exchange(&progress->reporting, true)) {
        work->progress(work->progress_context, progress->stage, progress->done, progress->total);
        progress->reporting = false;
    }
}

void tc_progress_end(const struct tc_progress *progress) {
    const struct tc_work *work = progress->work;
    if (work->progress != NULL)
        work->progress(work->progress_context, NULL, progress->done, progress->total);
}
