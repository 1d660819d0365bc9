/* Chrome's trace-event JSON, as the `chrome` and `totals` backends share it. */
#ifndef TC_FORMATS_CHROME_WRITER_H
#define TC_FORMATS_CHROME_WRITER_H

#include "backend/writing.h"

/* A function's name inside a JSON string, safe for the viewers. */
void tc_chrome_escape_name(struct tc_output *out, const char *name, size_t size);

/* Opens the file and names the processes, and the threads if asked. A trace with any call has a
 * process, so every later event can begin with a comma. */
void tc_chrome_begin(const struct tc_profile *profile, bool name_threads, struct tc_output *out);
/* Closes the object that "stackFrames" opened, and the file. */
void tc_chrome_end(const struct tc_profile *profile, struct tc_output *out);

#define TC_CHROME_BEGIN_FRAMES "\n],\"stackFrames\":{"

struct tc_chrome_totals {
    struct tc_total *rows; /* the caller frees them */
    size_t count;
};

/* Writes a track for each name. In a file of begins and ends they take that form too, and row i
 * refers to the stack frame "t<i>". */
enum tc_status tc_chrome_write_totals(const struct tc_profile *profile, enum tc_events form,
                                      struct tc_chrome_totals *totals, struct tc_output *out,
                                      struct tc_error *err);

/* Writes the events of every call. */
enum tc_status tc_chrome_write_calls(const struct tc_profile *profile, struct tc_output *out,
                                     struct tc_error *err);

#endif
