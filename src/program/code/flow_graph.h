/* A function's control flow: one node for each instruction that does not simply go on. */
#ifndef TC_PROGRAM_CODE_FLOW_GRAPH_H
#define TC_PROGRAM_CODE_FLOW_GRAPH_H

#include "program/code/code.h"

#define TC_NOWHERE UINT32_MAX /* in place of a node's index */

enum tc_flow_kind {
    TC_NODE_FORK,   /* a jump, a branch or a trap */
    TC_NODE_SWITCH, /* an indirect jump: to any node that is not only for exceptions */
    TC_NODE_CALL,
    TC_NODE_TAIL_CALL,
    TC_NODE_RETURN,
};

struct tc_flow_node {
    uint64_t address;
    struct tc_destination destination; /* of a call or a tail call */
    uint32_t next;
    uint32_t other; /* a fork's target, or a call's landing pad */
    /* These two are left to call_facts.h. */
    uint32_t callee;    /* the id of the destination, if it is logged; or 0 */
    uint16_t abilities; /* what the destination is known to do, without a look at its code */
    uint8_t kind;
    bool lets_pass;         /* an exception from this call may leave the function without landing */
    bool is_for_exceptions; /* only a landing pad leads here */
};

/* The function starts at the first node. Without nodes, its code could not be read. */
struct tc_flow_graph {
    TC_VECTOR(struct tc_flow_node) nodes; /* by address */
    bool has_catch;
    bool calls_setjmp; /* left to call_facts.h */
};

/* Fills a graph that is all zero. Free its nodes' items even on failure. */
enum tc_status tc_flow_graph_read(struct tc_code *code, uint64_t function,
                                  struct tc_flow_graph *graph, struct tc_error *err);

#endif
