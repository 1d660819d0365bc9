/* The text of a YAML input, as a parser should see it. llvm-xray writes a record as a line, and
 * breaks the grammar in two ways, which are mended here:
 *
 *     - { ..., data: "a<byte 0x7f>" }    becomes    - { ..., data: "a\x7f" }
 *     - { ..., data: one, two }          becomes    - { ..., data: 'one, two' }
 */
#ifndef TC_IO_YAML_TEXT_H
#define TC_IO_YAML_TEXT_H

#include "io/output.h"
#include "io/window.h"

/* Replaces what the memory output `text` holds by the window's next lines, or a part of one. */
enum tc_status tc_yaml_text_read(struct tc_window *window, struct tc_output *text,
                                 struct tc_error *err);

#endif
