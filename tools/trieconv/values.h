/* The kinds of value that options take, each with the type of its field. */
#ifndef TRIECONV_VALUES_H
#define TRIECONV_VALUES_H

#include "command.h"

parse_fn parse_text;           /* const char * */
parse_fn parse_switch;         /* bool */
parse_fn parse_choice;         /* an enum whose values are in the order of the spec's "a|b|c" */
parse_fn parse_count;          /* uint64_t */
parse_fn parse_positive;       /* uint64_t */
parse_fn parse_duration;       /* uint64_t, nanoseconds */
parse_fn parse_frequency;      /* uint64_t, hertz */
parse_fn parse_map;            /* struct map_files */
parse_fn parse_negated_switch; /* bool */
parse_fn parse_demangle;       /* enum tc_names, for --demangle and --no-demangle */
parse_fn parse_statistic;      /* enum tc_statistic */
parse_fn parse_another;        /* struct text_list */
parse_fn parse_later_time;     /* uint64_t, nanoseconds above 0 */
parse_fn parse_size;           /* uint64_t, bytes */
parse_fn parse_order;          /* enum tc_order */
parse_fn parse_percent;        /* struct threshold */

#endif
