/* Linkage of the public declarations, and the library's version. */
#ifndef TRIECONV_API_H
#define TRIECONV_API_H

#define TC_VERSION "0.1.0"

#ifdef __cplusplus
#define TC_API extern "C" __attribute__((visibility("default")))
#else
#define TC_API __attribute__((visibility("default")))
#endif

#define TC_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#endif
