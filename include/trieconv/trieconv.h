/* libtrieconv: function-call logs to call-stack tries, timelines, totals and flame graphs.
 *
 *     tc_trace_open      logs and the binaries that name their functions       trace.h
 *     tc_profile_create  replay them into tries, as a backend wants them       profile.h
 *     tc_profile_write   have the backend write its format to an output        backend.h
 *
 * The library never prints or exits. Objects are independent of each other, and a const one may be
 * shared between threads. Out-parameters change only on success; `close` and `destroy` accept NULL.
 */
#ifndef TRIECONV_TRIECONV_H
#define TRIECONV_TRIECONV_H

#include <trieconv/backend.h>
#include <trieconv/error.h>
#include <trieconv/output.h>
#include <trieconv/profile.h>
#include <trieconv/run.h>
#include <trieconv/source.h>
#include <trieconv/timeline.h>
#include <trieconv/trace.h>
#include <trieconv/trie.h>

#endif
