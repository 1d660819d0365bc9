/* Logs from scripts, which are words between spaces:
 *
 *     +7@100  -7@250  ~7@250     entry, exit and tail exit of function 7 at a tick
 *     +7(1,2)@100                an entry with arguments
 *     !text@100  !9:text@100     a custom event, and a typed one of type 9 (FDR)
 *     5:  3/5:                   the thread from here on, as tid or pid/tid; 1/1 at first
 *     |                          a new buffer (FDR)
 *     ?                          a damaged record
 */
#ifndef TESTS_SUPPORT_ENCODE_H
#define TESTS_SUPPORT_ENCODE_H

#include "support/test.h"

#define GIGAHERTZ UINT64_C(1000000000)

struct encoding {
    bool fdr;
    unsigned version;
    bool big_endian;
    uint64_t hz;
    uint64_t true_hz; /* what the wall markers go by; 0 to leave them at zero */
};

/* Each returns the name of a new file. */
const char *encode(struct encoding encoding, const char *script);
/* The newest versions, at 1 GHz. */
const char *basic(const char *script);
const char *fdr(const char *script);

/* A script of balanced calls, or one with every kind of irregularity among them. */
const char *random_script(size_t events, bool irregular);

#endif
