/* What the reader and the writer of YAML traces share. */
#ifndef TC_FORMATS_XRAY_YAML_H
#define TC_FORMATS_XRAY_YAML_H

/* The first four of enum tc_event_kind, then two kinds of instant. Ends with NULL. */
extern const char *const tc_yaml_event_kinds[];
enum { TC_YAML_CUSTOM_EVENT = 4, TC_YAML_TYPED_EVENT };

#endif
