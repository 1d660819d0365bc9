/* Reads YAML of a known shape through libyaml. Each function reads the value that starts at the
 * current event, and leaves that value's last event current. Messages give the line. */
#ifndef TC_IO_YAML_H
#define TC_IO_YAML_H

#include "io/yaml_text.h"

#include <yaml.h>

struct tc_yaml {
    yaml_parser_t parser;
    yaml_event_t event;
    struct tc_window window;
    struct tc_output *text; /* from the window, on its way to the parser */
    size_t text_given;
    uint64_t offset, event_offset; /* of what the parser has had, now and at the latest event */
    const char *key;               /* of the value being read, for messages */
    struct tc_progress *progress;
    struct tc_error *err;
};

typedef enum tc_status tc_yaml_value_fn(struct tc_yaml *yaml, void *context);
typedef enum tc_status tc_yaml_field_fn(struct tc_yaml *yaml, size_t key, void *context);

/* Calls `read` for each document that is not empty. `progress` may be NULL. */
enum tc_status tc_yaml_read(const struct tc_input *input, tc_yaml_value_fn *read, void *context,
                            struct tc_progress *progress, struct tc_error *err);

/* A value left blank is an empty list. */
enum tc_status tc_yaml_list(struct tc_yaml *yaml, tc_yaml_value_fn *read, void *context);
/* `keys` ends with NULL; its first `required` must occur. Any other key, or one twice, is refused.
 */
enum tc_status tc_yaml_mapping(struct tc_yaml *yaml, const char *const *keys, size_t required,
                               tc_yaml_field_fn *read, void *context);

/* Decimal or 0x. A negative number is taken modulo `most` + 1. */
enum tc_status tc_yaml_number(struct tc_yaml *yaml, uint64_t most, uint64_t *value);
enum tc_status tc_yaml_switch(struct tc_yaml *yaml, bool *value);
/* `choices` ends with NULL. */
enum tc_status tc_yaml_choice(struct tc_yaml *yaml, const char *const *choices, uint8_t *position);
/* Replaces what a memory output holds. Decodes !!binary. */
enum tc_status tc_yaml_bytes(struct tc_yaml *yaml, struct tc_output *bytes);

/* Any bytes as one scalar, fit for a flow mapping; as !!binary if they are not UTF-8. */
tc_escape_fn tc_yaml_write_scalar;

#endif
