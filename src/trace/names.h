/* Where the name of a logged function comes from. Logs whose ids mean the same share an id space.
 */
#ifndef TC_TRACE_NAMES_H
#define TC_TRACE_NAMES_H

#include "trace/trace.h"

enum tc_id_space {
    TC_SPACE_MAPS,
    /* FDR keeps four bits of an object's number, so with a map for object 17, object 1 is in doubt.
     */
    TC_SPACE_DOUBTFUL_MAPS,
    TC_SPACE_STORE,
    TC_SPACE_FIRST_LOG, /* and on: that log's own names, before the maps' */
};

struct tc_qualified_id {
    uint32_t space, id;
};

uint32_t tc_id_space_of(const struct tc_trace *trace, const struct tc_log *log);
bool tc_id_space_is_recording(const struct tc_trace *trace, uint32_t space);

bool tc_id_is_in_doubt(const struct tc_trace *trace, struct tc_qualified_id id);
/* NULL if no map has the function. */
const struct tc_map_function *tc_id_in_maps(const struct tc_trace *trace,
                                            struct tc_qualified_id id);
/* NULL if the log itself says nothing of it. */
const struct tc_symbol *tc_id_stored(const struct tc_trace *trace, struct tc_qualified_id id);
/* A scope's detail, or NULL. */
const char *tc_id_detail(const struct tc_trace *trace, struct tc_qualified_id id);
/* NULL if it has none. */
const char *tc_id_symbol(const struct tc_trace *trace, struct tc_qualified_id id);
/* Whether its symbol is only a file and an address, as the file was stripped when recorded. */
bool tc_id_is_stripped(const struct tc_trace *trace, struct tc_qualified_id id);
/* Replaces what a memory output holds by the function's name, or by "#7" or "#7@object2". */
void tc_id_name(const struct tc_trace *trace, struct tc_qualified_id id, enum tc_names style,
                struct tc_output *name);

#endif
