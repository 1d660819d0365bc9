/* Capstone decodes x86-64. On aarch64 every instruction is one word, and a few masks tell those
 * that branch, so extensions that Capstone does not know cost nothing. */
#include "program/code/instruction.h"

#include <capstone/capstone.h>
#include <pthread.h>

/* Capstone 4 builds its tables on first use, without a lock. */
static void warm_capstone(void) {
    static const uint8_t move[] = {0x48, 0x8b, 0x00};
    csh handle;
    cs_insn *decoded;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle) != CS_ERR_OK)
        return;
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    const size_t count = cs_disasm(handle, move, sizeof move, 0, 1, &decoded);
    if (count > 0)
        cs_free(decoded, count);
    cs_close(&handle);
}

static bool start_capstone(struct tc_decoder *decoder) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, warm_capstone);
    if (decoder->capstone == 0 &&
        cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->capstone) == CS_ERR_OK &&
        cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON) == CS_ERR_OK)
        decoder->decoded = cs_malloc(decoder->capstone);
    if (decoder->decoded == NULL)
        decoder->image->status = TC_FAIL_NOMEM(&decoder->image->error);
    return decoder->decoded != NULL;
}

void tc_decoder_deinit(struct tc_decoder *decoder) {
    if (decoder->decoded != NULL)
        cs_free(decoder->decoded, 1);
    if (decoder->capstone != 0)
        cs_close(&decoder->capstone);
}

static enum tc_flow flow_of(const struct tc_decoder *decoder) {
    switch (decoder->decoded->id) {
    case X86_INS_CALL:
        return TC_FLOW_CALL;
    case X86_INS_JMP:
        return TC_FLOW_JUMP;
    case X86_INS_RET:
        return TC_FLOW_RETURN;
    case X86_INS_UD2:
    case X86_INS_INT3:
    case X86_INS_HLT:
        return TC_FLOW_TRAP;
    default:
        return cs_insn_group(decoder->capstone, decoder->decoded, CS_GRP_JUMP) ? TC_FLOW_BRANCH
                                                                               : TC_FLOW_ON;
    }
}

static struct tc_instruction decode_x86_64(struct tc_decoder *decoder, uint64_t address) {
    struct tc_span bytes = tc_image_peek(decoder->image, address);
    size_t size = tc_span_size(bytes);
    if (size == 0 || (decoder->decoded == NULL && !start_capstone(decoder)) ||
        !cs_disasm_iter(decoder->capstone, &bytes.next, &size, &address, decoder->decoded))
        return (struct tc_instruction){0};
    struct tc_instruction instruction = {flow_of(decoder), decoder->decoded->size, 0, 0};
    const cs_x86_op *operand = decoder->decoded->detail->x86.operands;
    if (instruction.flow < TC_FLOW_CALL || instruction.flow > TC_FLOW_BRANCH)
        return instruction;
    if (operand->type == X86_OP_IMM)
        instruction.target = (uint64_t)operand->imm;
    else if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
        instruction.slot = address + (uint64_t)operand->mem.disp;
    return instruction;
}

static struct tc_instruction decode_aarch64(struct tc_image *image, uint64_t address) {
    static const struct {
        uint32_t mask, bits;
        enum tc_flow flow;
        uint8_t low_bit, offset_bits; /* the field that gives the target, in words */
    } forms[] = {
        {0xfc000000, 0x94000000, TC_FLOW_CALL, 0, 26},   /* bl */
        {0xfc000000, 0x14000000, TC_FLOW_JUMP, 0, 26},   /* b */
        {0xff000000, 0x54000000, TC_FLOW_BRANCH, 5, 19}, /* b.cond */
        {0x7e000000, 0x34000000, TC_FLOW_BRANCH, 5, 19}, /* cbz, cbnz */
        {0x7e000000, 0x36000000, TC_FLOW_BRANCH, 5, 14}, /* tbz, tbnz */
        {0xfefff000, 0xd63f0000, TC_FLOW_CALL, 0, 0},    /* blr, also with authentication */
        {0xfefff000, 0xd61f0000, TC_FLOW_JUMP, 0, 0},    /* br */
        {0xfffff000, 0xd65f0000, TC_FLOW_RETURN, 0, 0},  /* ret */
        {0xffe0001f, 0xd4200000, TC_FLOW_TRAP, 0, 0},    /* brk */
        {0xffff0000, 0x00000000, TC_FLOW_UNKNOWN, 0, 0}, /* udf, or no bytes */
    };
    const uint32_t word = (uint32_t)tc_image_load(image, address, sizeof word);
    struct tc_instruction instruction = {TC_FLOW_ON, sizeof word, 0, 0};
    for (size_t i = 0; i < TC_COUNT(forms); i++) {
        if ((word & forms[i].mask) != forms[i].bits)
            continue;
        instruction.flow = forms[i].flow;
        if (forms[i].offset_bits > 0)
            instruction.target = address + sizeof word * tc_signed_field(word, forms[i].low_bit,
                                                                         forms[i].offset_bits);
    }
    return instruction;
}

struct tc_instruction tc_decode(struct tc_decoder *decoder, uint64_t address) {
    return decoder->image->machine == TC_MACHINE_AARCH64 ? decode_aarch64(decoder->image, address)
                                                         : decode_x86_64(decoder, address);
}

uint64_t tc_address_formed(uint32_t word, uint64_t address) {
    enum { PAGE_BITS = 12 };
    if ((word & 0x1f000000) != 0x10000000)
        return 0;
    const uint64_t offset = tc_signed_field(word, 5, 19) << 2 | (word >> 29 & 3);
    return word >> 31 ? ((address >> PAGE_BITS) + offset) << PAGE_BITS : address + offset;
}
