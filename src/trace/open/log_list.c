/* The logs that a list of paths and sources stands for. */
#include "trace/trace.h"

#include "base/pool.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

struct listed_log {
    const char *path, *name;
    bool was_found; /* in a directory, where any JSON may lie */
};

struct listing {
    struct tc_trace *trace;
    TC_VECTOR(struct listed_log) logs;
    struct tc_opening each; /* how one log is opened */
    struct tc_progress progress;
};

bool tc_is_trace_name(const char *path) {
    return fnmatch("*.@(json|time-trace)?(.gz|.zst)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static enum tc_status add(struct listing *self, const char *path, bool was_found,
                          struct tc_error *err) {
    const char *copy = tc_arena_copy(&self->trace->strings, path, strlen(path));
    if (copy == NULL)
        return TC_FAIL_NOMEM(err);
    return TC_PUSH(
        &self->logs,
        ((struct listed_log){copy, strcmp(path, "-") == 0 ? "standard input" : copy, was_found}),
        err);
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Links are not followed, or a trace could count twice. */
static enum tc_status search(struct listing *self, const char *directory, struct tc_error *err) {
    FTS *tree = fts_open((char *const[]){(char *)directory, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    if (tree == NULL)
        return TC_FAIL_ERRNO(err, "%s: cannot search", directory);
    const size_t before = self->logs.count;
    enum tc_status status = TC_OK;
    for (const FTSENT *entry; status == TC_OK && (entry = fts_read(tree)) != NULL;) {
        errno = entry->fts_errno;
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            status = TC_FAIL_ERRNO(err, "%s: cannot search", entry->fts_path);
        else if (entry->fts_info == FTS_F && tc_is_trace_name(entry->fts_name))
            status = add(self, entry->fts_path, true, err);
    }
    if (status == TC_OK && errno != 0) /* fts_read clears it at the true end */
        status = TC_FAIL_ERRNO(err, "%s: cannot search", directory);
    fts_close(tree);
    if (status == TC_OK && self->logs.count == before)
        return TC_FAIL(err, TC_MALFORMED,
                       "%s: no .json or .time-trace file in this directory; compile with "
                       "-ftime-trace, or name the logs",
                       directory);
    return status;
}

static enum tc_status list(struct listing *self, const char *const *paths, size_t count,
                           struct tc_error *err) {
    size_t standard_inputs = 0;
    for (size_t i = 0; i < count; i++) {
        struct stat file;
        const bool is_standard_input = strcmp(paths[i], "-") == 0;
        standard_inputs += is_standard_input;
        TC_TRY(!is_standard_input && stat(paths[i], &file) == 0 && S_ISDIR(file.st_mode)
                   ? search(self, paths[i], err)
                   : add(self, paths[i], false, err));
    }
    return standard_inputs > 1 ? TC_FAIL(err, TC_INVALID, "standard input can be read only once")
                               : TC_OK;
}

static enum tc_status open_logs(struct tc_pool *pool, void *context, struct tc_error *err) {
    struct listing *self = context;
    struct tc_trace *trace = self->trace;
    for (size_t i; tc_pool_draw(pool, self->logs.count, &i);) {
        const struct listed_log *listed = &self->logs.items[i];
        struct tc_log *log = &trace->logs.items[i];
        const enum tc_status status =
            tc_log_open(log, listed->path, listed->name, &self->each, err);
        if (status == TC_MALFORMED && listed->was_found)
            tc_log_set_aside(log);
        else if (status != TC_OK)
            return tc_error_prefix(err, "%s", listed->name);
        if (self->logs.count > 1)
            tc_progress_advance(&self->progress, 1);
    }
    return TC_OK;
}

static enum tc_status open_all(struct listing *self, size_t source_count, struct tc_error *err) {
    struct tc_trace *trace = self->trace;
    const size_t count = self->logs.count;
    TC_TRY(TC_RESERVE(&trace->logs, count + source_count, err));
    while (trace->logs.count < count)
        trace->logs.items[trace->logs.count++] = (struct tc_log){.input.descriptor = -1};
    if (count > 1)
        self->each.work = (struct tc_work){.jobs = (unsigned)tc_max(trace->work.jobs / count, 1)};
    self->progress.total = count;
    const enum tc_status status =
        tc_pool_run(tc_min(trace->work.jobs, count), open_logs, self, err);
    tc_progress_end(&self->progress);
    TC_TRY(status);
    for (size_t i = 0; i < count; i++)
        if (!trace->logs.items[i].is_no_trace)
            return TC_OK;
    return count == 0 || source_count > 0
               ? TC_OK
               : TC_FAIL(err, TC_MALFORMED, "%s%s: no trace, as it has no \"traceEvents\"",
                         self->logs.items[0].name, count > 1 ? ", like all the others" : "");
}

static enum tc_status open_source(struct tc_trace *trace, const struct tc_source *source,
                                  const struct tc_opening *opening, struct tc_error *err) {
    if (source->name == NULL || source->read == NULL)
        return TC_FAIL(err, TC_INVALID, "a source needs a name and a function to read it");
    const char *name = tc_arena_copy(&trace->strings, source->name, strlen(source->name));
    if (name == NULL)
        return TC_FAIL_NOMEM(err);
    struct tc_log *log = &trace->logs.items[trace->logs.count++];
    return tc_log_open_source(log, source, name, opening, err) == TC_OK
               ? TC_OK
               : tc_error_prefix(err, "%s", name);
}

enum tc_status tc_trace_open_logs(struct tc_trace *trace, const struct tc_trace_options *options,
                                  const struct tc_opening *opening, struct tc_error *err) {
    struct listing listing = {.trace = trace,
                              .each = *opening,
                              .progress = {.work = &trace->work, .stage = "opening logs"}};
    enum tc_status status = list(&listing, options->logs, options->log_count, err);
    if (status == TC_OK)
        status = open_all(&listing, options->source_count, err);
    free(listing.logs.items);
    for (size_t i = 0; i < options->source_count && status == TC_OK; i++)
        status = open_source(trace, &options->sources[i], opening, err);
    return status;
}
