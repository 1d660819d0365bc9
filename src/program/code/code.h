/* What a program's machine code says of its calls and jumps. */
#ifndef TC_PROGRAM_CODE_CODE_H
#define TC_PROGRAM_CODE_CODE_H

#include "program/code/instruction.h"

/* A direct call or jump, or bytes that look like one. */
struct tc_reference {
    uint64_t target, source;
};

/* For one thread at a time. Every function that can fail leaves the failure in the image's status,
 * for tc_image_check. */
struct tc_code {
    struct tc_image image;
    struct tc_decoder decoder;
    /* Each of these is read when first needed. */
    TC_VECTOR(struct tc_slot) slots;           /* by address */
    TC_VECTOR(uint64_t) taken;                 /* in order */
    TC_VECTOR(struct tc_reference) references; /* by target; read with `taken` */
    bool has_slots, has_taken, has_sorted_references;
};

/* As tc_image_init. The struct must not move. */
enum tc_status tc_code_init(struct tc_code *code, const struct tc_map *map, struct tc_error *err);
void tc_code_deinit(struct tc_code *code);

/* Where a call or a jump leads. With neither field, it is indirect: only the running program knows.
 * With both, it goes through the dynamic linker to a function that this file defines. */
struct tc_destination {
    uint64_t address; /* in this file, or 0 */
    uint64_t name;    /* the address of the dynamic symbol's name, or 0 */
};

/* Looks through the linker's stubs and its global offset table. */
struct tc_destination tc_code_destination(struct tc_code *code, struct tc_instruction instruction);
/* The dynamic symbol of that number. */
struct tc_destination tc_code_symbol(struct tc_code *code, uint64_t number);

/* Whether an indirect call, or another file, may reach the function at that address. It may say so
 * wrongly, for bytes that look like the address. The first use reads the whole file. */
bool tc_code_is_address_taken(struct tc_code *code, uint64_t address);
/* Those to the address. They too come from reading the whole file. */
const struct tc_reference *tc_code_references(struct tc_code *code, uint64_t address,
                                              size_t *count);

#endif
