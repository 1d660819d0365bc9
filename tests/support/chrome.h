#ifndef TESTS_SUPPORT_CHROME_H
#define TESTS_SUPPORT_CHROME_H

#include "support/test.h"

/* Parses a Chrome trace, checks that it is well formed, and lists its calls in order of begin as
 * "a;b 100..250 partial", in nanoseconds. */
const char *calls_in(const char *json);
/* Those of a log's default timeline. */
const char *calls_of(const char *log);

#endif
