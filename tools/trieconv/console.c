#include "console.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

void print_message(const char *text) {
    struct tc_error err;
    struct tc_output *out;
    if (tc_output_create_descriptor(STDERR_FILENO, "standard error", &out, &err) != TC_OK) {
        fputs("trieconv: out of memory\n", stderr);
        return;
    }
    tc_output_string(out, "trieconv: ");
    tc_escape_text(out, text, strlen(text));
    tc_output_string(out, "\n");
    tc_output_finish(out, &err);
    tc_output_destroy(out);
}

static bool has_notice(const struct tc_profile *profile, const char *notice) {
    for (size_t i = 0; profile != NULL && tc_profile_notice(profile, i) != NULL; i++)
        if (strcmp(tc_profile_notice(profile, i), notice) == 0)
            return true;
    return false;
}

void print_notices(const struct request *request, const struct tc_profile *profile,
                   const struct tc_profile *earlier) {
    if (request->quiet || request->result_has_notices)
        return;
    for (size_t i = 0; tc_profile_notice(profile, i) != NULL; i++)
        if (!has_notice(earlier, tc_profile_notice(profile, i)))
            print_message(tc_profile_notice(profile, i));
}

void print_size_notice(const struct request *request, const struct tc_backend *backend,
                       uint64_t bytes) {
    const uint64_t most = backend->viewer.bytes;
    if (!request->quiet && request->options.max_bytes == 0 && most != 0 && bytes > most)
        fprintf(stderr,
                "trieconv: the %s result is %.0f MB, and viewers stop near %.0f MB; "
                "--max-size 200M leaves out the shortest calls\n",
                backend->name, (double)bytes / 1e6, (double)most / 1e6);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct progress_line start_progress_line(void) {
    return (struct progress_line){.next_update = seconds_now() + 1};
}

void show_progress(void *context, const char *stage, uint64_t done, uint64_t total) {
    struct progress_line *line = context;
    if (stage == NULL && line->shown) {
        fputs(ERASE_LINE, stderr);
        line->shown = false;
    }
    if (stage == NULL || line->paused || seconds_now() < line->next_update)
        return;
    if (total == 0)
        fprintf(stderr, ERASE_LINE "trieconv: %s, %.0f MB", stage, (double)done / 1e6);
    else
        fprintf(stderr, ERASE_LINE "trieconv: %s, %.0f%%", stage,
                100 * (double)done / (double)total);
    line->shown = true;
    line->next_update = seconds_now() + 0.1;
}
