/* An ELF program as it lies in memory, read by address and only where asked. */
#ifndef TC_PROGRAM_CODE_IMAGE_H
#define TC_PROGRAM_CODE_IMAGE_H

#include "base/bytes.h"
#include "program/map.h"

enum tc_machine { TC_MACHINE_OTHER, TC_MACHINE_X86_64, TC_MACHINE_AARCH64 };

enum tc_machine tc_machine_of(const struct tc_map *map);

struct tc_image_section {
    const char *name;
    uint64_t address, size, offset;
    uint32_t type;
    bool is_code;
};

enum { TC_IMAGE_PAGES = 64, TC_IMAGE_PAGE_BYTES = 4096, TC_IMAGE_PEEK_BYTES = 64 };

/* For one thread at a time. */
struct tc_image {
    const struct tc_input *input;
    enum tc_machine machine;
    bool is_position_independent;
    TC_VECTOR(struct tc_image_section)
    sections; /* those that the file loads; none for another machine */
    struct tc_image_page *pages;
    /* The first failure to read the file. Bytes that it cost look like bytes that are not there, so
     * check this before trusting what was concluded from them. */
    enum tc_status status;
    struct tc_error error;
};

/* The map must outlive the image. One that is not from an ELF file gives an empty image. End the
 * image even on failure. */
enum tc_status tc_image_init(struct tc_image *image, const struct tc_map *map,
                             struct tc_error *err);
void tc_image_deinit(struct tc_image *image);
/* Reports `image->status`. */
enum tc_status tc_image_check(const struct tc_image *image, struct tc_error *err);

/* Both give NULL if there is none. */
const struct tc_image_section *tc_image_section_at(const struct tc_image *image, uint64_t address);
const struct tc_image_section *tc_image_section_named(const struct tc_image *image,
                                                      const char *name);

/* Bytes from the address on: at least TC_IMAGE_PEEK_BYTES, unless its section ends sooner. They are
 * lent until the next read. */
struct tc_span tc_image_peek(struct tc_image *image, uint64_t address);
/* A little-endian integer of up to 8 bytes; 0 if it is not there. */
uint64_t tc_image_load(struct tc_image *image, uint64_t address, size_t size);

#endif
