/* What an exit means when the event after it enters the function that it jumped to. */
#ifndef TC_PROGRAM_JUMP_KIND_H
#define TC_PROGRAM_JUMP_KIND_H

/* Numbered as in packed logs. A call that *waits* stays open, and ends when its callee does. */
enum tc_jump {
    TC_JUMP_NONE,     /* a return, or a jump to untraced code */
    TC_JUMP_NESTS,    /* the call waits */
    TC_JUMP_REPLACES, /* in a cycle of direct jumps: the call ends, and its caller waits on */
    /* An indirect jump, from whose target another can follow. The call waits, unless one that waits
     * for it made such a jump too: then the calls after that one end. */
    TC_JUMP_DISPATCHES,
    TC_JUMP_KINDS
};

#endif
