/* Where control goes after one machine instruction, on x86-64 and aarch64. */
#ifndef TC_PROGRAM_CODE_INSTRUCTION_H
#define TC_PROGRAM_CODE_INSTRUCTION_H

#include "program/code/image.h"

enum tc_flow {
    TC_FLOW_UNKNOWN, /* the bytes are not there, or are no instruction that we know */
    TC_FLOW_ON,
    TC_FLOW_CALL,
    TC_FLOW_JUMP,
    TC_FLOW_BRANCH, /* to the target, or on */
    TC_FLOW_RETURN,
    TC_FLOW_TRAP,
};

struct tc_instruction {
    enum tc_flow flow;
    uint32_t size;
    uint64_t target; /* 0 if it comes from a register or from memory */
    uint64_t slot;   /* the address of that memory, if the instruction fixes it; or 0 */
};

/* All zero, but for the image, is ready. */
struct tc_decoder {
    struct tc_image *image;
    size_t capstone;
    struct cs_insn *decoded;
};

/* A lack of memory goes to the image's status. */
struct tc_instruction tc_decode(struct tc_decoder *decoder, uint64_t address);
void tc_decoder_deinit(struct tc_decoder *decoder);

/* The value of an aarch64 instruction's signed field. */
static inline uint64_t tc_signed_field(uint32_t word, unsigned low_bit, unsigned bits) {
    const uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((word >> low_bit & (2 * sign - 1)) ^ sign) - sign;
}

/* What aarch64's `adr` or `adrp` at `address` puts in its register; 0 for any other word. */
uint64_t tc_address_formed(uint32_t word, uint64_t address);

#endif
