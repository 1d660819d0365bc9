/* Linkage of the public declarations, and the library's version. */
#ifndef TRIECONV_API_H
#define TRIECONV_API_H

#include <stdint.h>

#define TC_VERSION "0.2.0"

#ifdef __cplusplus
#define TC_API extern "C" __attribute__((visibility("default")))
#else
#define TC_API __attribute__((visibility("default")))
#endif

/* Ends each struct that callers fill. A later release takes its new fields from this room, so no
 * size or offset changes. Leave it zero, as an initializer does; anything else is refused. */
#define TC_ROOM_TO_GROW(words) uint64_t reserved[words]

#define TC_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#endif
