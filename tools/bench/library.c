/* Times one conversion through the library, inside the process, and prints the seconds.
 * usage: library FORMAT LOG [PROGRAM] */
#include <stdio.h>
#include <time.h>
#include <trieconv/trieconv.h>

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    const double start = seconds_now();
    const char *log = argv[2];
    const struct tc_trace_options sources = {.logs = &log,
                                             .log_count = 1,
                                             .maps = &(struct tc_map_file){.path = argv[3]},
                                             .map_count = argc > 3};
    const struct tc_options options = {.merge_threads = true};
    struct tc_error err;

    struct tc_profile *profile = NULL;
    struct tc_output *out = NULL;
    const bool done =
        tc_output_create_file("/dev/null", &out, &err) == TC_OK &&
        tc_profile_open(&sources, tc_backend_find(argv[1]), &options, &profile, &err) == TC_OK &&
        tc_profile_write(profile, out, &err) == TC_OK && tc_output_finish(out, &err) == TC_OK;
    tc_profile_destroy(profile);

    tc_output_destroy(out);
    if (done)
        printf("%.6f\n", seconds_now() - start);
    else
        fprintf(stderr, "%s\n", err.text);
    return !done;
}
