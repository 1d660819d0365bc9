/* A log that changes just before each read in turn, and so within and between all passes. */
#include "faults/job.h"
#include "support/encode.h"

#include <unistd.h>

SUITE(changing_log);

#define LOG "log"

static struct bytes original, other;

static void restore(void) {
    remove(LOG);
    rewrite_file(LOG, original.data, original.size);
}

static void grow(void) {
    FILE *file = fopen(LOG, "ab");
    cr_assert(file != NULL && fwrite(other.data, other.size, 1, file) == 1 && fclose(file) == 0);
}

/* With sound records of another log, so that the passes disagree. */
static void change_the_middle(void) {
    const size_t size = original.size / 4;
    FILE *file = fopen(LOG, "r+b");
    cr_assert(file != NULL && fseek(file, (long)size, SEEK_SET) == 0 &&
              fwrite(other.data + size, size, 1, file) == 1 && fclose(file) == 0);
}

static void shrink(void) {
    cr_assert_eq(truncate(LOG, (off_t)original.size / 2), 0);
}

static void overwrite(void) {
    rewrite_file(LOG, other.data, other.size);
}

/* Timelines, records and slowest calls each read the log again in their own way. */
static void change_during(const char *log, const char *other_log, struct trial trial) {
    const struct job jobs[] = {{LOG, .format = "chrome"},
                               {LOG, .format = "yaml"},
                               {LOG, .format = "packed"},
                               {LOG, .format = "account-text", .options.slowest = 1}};
    original = read_file(log);
    other = read_file(other_log);
    trial.fault.call = CALL_READ;
    trial.prepare = restore;
    for (size_t i = 0; i < TC_COUNT(jobs); i++)
        try_each_fault(&jobs[i], &trial);
}

static const char *packed(const char *log) {
    output_of("trieconv convert -q -f packed %s -o %s.packed", log, log);
    return text("%s.packed", log);
}

static void change_each_format(struct trial trial) {
    const char *script = random_script(1500, true);
    const char *longer = random_script(2000, true);
    change_during(basic(script), basic(longer), trial);
    change_during(fdr(script), fdr(longer), trial);
    change_during(packed(fdr(script)), packed(fdr(longer)), trial);
}

Test(changing_log, one_that_grows_is_read_as_it_was) {
    change_each_format((struct trial){.fault.mishap = grow});
}

Test(changing_log, one_that_changes_in_place_does_no_harm) {
    change_each_format((struct trial){.fault.mishap = change_the_middle,
                                      .complaints = {"while it was read"},
                                      .alters_output = true});
}

Test(changing_log, one_that_shrinks_is_an_error) {
    change_each_format((struct trial){.fault.mishap = shrink, .complaints = {"while it was read"}});
}

/* Before the first read, the new log is simply the log. */
Test(changing_log, one_that_is_written_anew_is_an_error) {
    change_each_format(
        (struct trial){{.spared = 1, .mishap = overwrite}, .complaints = {"while it was read"}});
}
