#include "program/code/flow_graph.h"

#include "program/code/eh_frame.h"

struct reading {
    struct tc_code *code;
    struct tc_flow_graph *graph;
    uint64_t start;
    struct tc_unwind_entry entry;
    size_t range; /* the first of the entry's that does not end before the instruction */
};

/* Until the nodes are linked, `next` and `other` are offsets in the function. */
static uint32_t offset_of(const struct reading *self, uint64_t address) {
    return address >= self->start && address < self->entry.end ? (uint32_t)(address - self->start)
                                                               : TC_NOWHERE;
}

static void add_landing(struct reading *self, struct tc_flow_node *call) {
    const struct tc_throwing_range *ranges = self->entry.ranges.items;
    while (self->range < self->entry.ranges.count && ranges[self->range].end <= call->address)
        self->range++;
    if (self->range == self->entry.ranges.count || ranges[self->range].start > call->address)
        return;
    call->other = offset_of(self, ranges[self->range].landing_pad);
    call->lets_pass = call->other == TC_NOWHERE || ranges[self->range].has_catch;
    self->graph->has_catch |= ranges[self->range].has_catch;
}

/* An idle sled jumps over its own padding, and so tells an indirect tail call from a switch. */
static bool follows_sled(const struct reading *self, uint64_t address) {
    const size_t count = self->graph->nodes.count;
    const struct tc_flow_node *last = count > 0 ? &self->graph->nodes.items[count - 1] : NULL;
    return last != NULL && last->kind == TC_NODE_FORK && last->next == TC_NOWHERE &&
           last->other == offset_of(self, address);
}

static struct tc_flow_node node_of(struct reading *self, uint64_t address,
                                   struct tc_instruction instruction) {
    const bool goes_on = instruction.flow == TC_FLOW_CALL || instruction.flow == TC_FLOW_BRANCH;
    struct tc_flow_node node = {address, .kind = TC_NODE_FORK, .other = TC_NOWHERE,
                                .next = goes_on ? offset_of(self, address + instruction.size)
                                                : TC_NOWHERE};
    if (instruction.flow == TC_FLOW_RETURN) {
        node.kind = TC_NODE_RETURN;
    } else if (instruction.flow == TC_FLOW_CALL) {
        node.kind = TC_NODE_CALL;
        add_landing(self, &node);
    } else if (instruction.target != self->start &&
               offset_of(self, instruction.target) != TC_NOWHERE) {
        node.other = offset_of(self, instruction.target);
    } else if (instruction.flow != TC_FLOW_TRAP) {
        const bool leaves =
            instruction.target != 0 || instruction.slot != 0 || follows_sled(self, address);
        node.kind = leaves ? TC_NODE_TAIL_CALL : TC_NODE_SWITCH;
    }
    if (node.kind == TC_NODE_CALL || node.kind == TC_NODE_TAIL_CALL)
        node.destination = tc_code_destination(self->code, instruction);
    return node;
}

static enum tc_status sweep(struct reading *self, struct tc_error *err) {
    for (uint64_t address = self->start; address < self->entry.end;) {
        const struct tc_instruction instruction = tc_decode(&self->code->decoder, address);
        if (instruction.flow == TC_FLOW_UNKNOWN || address - self->start >= TC_NOWHERE) {
            self->graph->nodes.count = 0;
            break;
        }
        if (instruction.flow != TC_FLOW_ON) {
            const struct tc_flow_node node = node_of(self, address, instruction);
            TC_TRY(TC_PUSH(&self->graph->nodes, node, err));
        }
        address += instruction.size;
    }
    return TC_OK;
}

/* The first node that control meets from there on. */
static uint32_t node_from(const struct reading *self, uint32_t offset) {
    uint32_t low = 0;
    for (uint32_t high = (uint32_t)self->graph->nodes.count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (self->graph->nodes.items[middle].address < self->start + offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < self->graph->nodes.count ? low : TC_NOWHERE;
}

/* A call that a landing pad follows does not return. */
static void link_nodes(const struct reading *self) {
    struct tc_flow_node *nodes = self->graph->nodes.items;
    for (size_t i = 0; i < self->entry.ranges.count; i++) {
        const uint32_t pad = offset_of(self, self->entry.ranges.items[i].landing_pad);
        const uint32_t node = node_from(self, pad);
        if (node != TC_NOWHERE && node > 0 && nodes[node - 1].next == pad)
            nodes[node - 1].next = TC_NOWHERE;
    }
    for (size_t i = 0; i < self->graph->nodes.count; i++) {
        nodes[i].next = node_from(self, nodes[i].next);
        nodes[i].other = node_from(self, nodes[i].other);
    }
}

/* Sets the flag of the node, and of all that it leads to if nothing is thrown. `pending` has room
 * for two of each node. */
static void spread(struct tc_flow_node *nodes, uint32_t from, bool is_for_exceptions,
                   uint32_t *pending) {
    size_t count = 0;
    for (pending[count++] = from; count > 0;) {
        const uint32_t index = pending[--count];
        if (index == TC_NOWHERE || nodes[index].is_for_exceptions == is_for_exceptions)
            continue;
        nodes[index].is_for_exceptions = is_for_exceptions;
        pending[count++] = nodes[index].next;
        if (nodes[index].kind == TC_NODE_FORK)
            pending[count++] = nodes[index].other;
    }
}

/* Marks what the landing pads lead to, then clears what the remaining nodes lead to. */
static enum tc_status mark_handlers(struct tc_flow_graph *graph, struct tc_error *err) {
    struct tc_flow_node *nodes = graph->nodes.items;
    uint32_t *pending = malloc((2 * graph->nodes.count + 1) * sizeof *pending);
    if (pending == NULL)
        return TC_FAIL_NOMEM(err);
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (nodes[i].kind == TC_NODE_CALL)
            spread(nodes, nodes[i].other, true, pending);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        if (!nodes[i].is_for_exceptions) {
            spread(nodes, nodes[i].next, false, pending);
            spread(nodes, nodes[i].kind == TC_NODE_FORK ? nodes[i].other : TC_NOWHERE, false,
                   pending);
        }
    }
    free(pending);
    return TC_OK;
}

enum tc_status tc_flow_graph_read(struct tc_code *code, uint64_t function,
                                  struct tc_flow_graph *graph, struct tc_error *err) {
    struct reading self = {code, graph, .start = function};
    enum tc_status status = tc_unwind_entry_read(&code->image, function, &self.entry, err);
    if (status == TC_OK)
        status = sweep(&self, err);
    link_nodes(&self);
    free(self.entry.ranges.items);
    TC_TRY(status);
    TC_TRY(mark_handlers(graph, err));
    return tc_image_check(&code->image, err);
}
