/* All that goes to standard error. */
#ifndef TRIECONV_CONSOLE_H
#define TRIECONV_CONSOLE_H

#include "command.h"

/* Prints "trieconv: " and the text, with control characters made harmless. */
void print_message(const char *text);
/* Leaves out those that `earlier`, which may be NULL, has too. */
void print_notices(const struct request *request, const struct tc_profile *profile,
                   const struct tc_profile *earlier);
/* Says so if the result is too large for its viewers. */
void print_size_notice(const struct request *request, const struct tc_backend *backend,
                       uint64_t bytes);

/* A line that shows long work, from one second in. */
struct progress_line {
    double next_update;
    bool shown;
    bool paused; /* while output goes to the same terminal */
};

struct progress_line start_progress_line(void);
tc_progress_fn show_progress;

#endif
