/* The files, functions and scopes of a recording. Each function is named to the packer when it is
 * first seen, and has one id in all processes, wherever its file is loaded. Any thread may ask. */
#ifndef TC_RECORD_FOLLOW_CATALOG_H
#define TC_RECORD_FOLLOW_CATALOG_H

#include "event/jump_marks.h"
#include "formats/packed/packer.h"
#include "program/frames.h"
#include "program/lines.h"
#include "record/protocol/shared.h"

struct tc_catalog;

/* An address as in a file. File 0 stands for memory that no known file is mapped to. */
struct tc_code_address {
    uint32_t file;
    uint64_t address;
};

enum tc_status tc_catalog_create(struct tc_packer *packer, struct tc_catalog **catalog,
                                 struct tc_error *err);
void tc_catalog_destroy(struct tc_catalog *catalog);

/* Takes over the descriptor, and fills `facts`, which is zeroed, but for its key. */
enum tc_status tc_catalog_add_file(struct tc_catalog *catalog, int descriptor, const char *path,
                                   struct tc_file_facts *facts, struct tc_error *err);

/* The function that has a sled at `sled`. */
enum tc_status tc_catalog_sled(struct tc_catalog *catalog, struct tc_code_address sled,
                               uint32_t *id, struct tc_error *err);
/* The function that a hook was called for, and the rule for the frame at `site`, to which the hook
 * returns. */
enum tc_status tc_catalog_hook(struct tc_catalog *catalog, struct tc_code_address function,
                               struct tc_code_address site, uint32_t *id,
                               struct tc_frame_rule *rule, struct tc_error *err);
enum tc_status tc_catalog_scope(struct tc_catalog *catalog, const char *name, uint32_t *id,
                                struct tc_error *err);

/* Whether the call that returns to `site` is made within the inlined call whose entry hook returns
 * to `entry`. */
enum tc_status tc_catalog_inlining(struct tc_catalog *catalog, struct tc_code_address entry,
                                   struct tc_code_address site, enum tc_inlining *inlining,
                                   struct tc_error *err);
/* For the ids that the catalog gives out. It is lent for the catalog's life. */
struct tc_jump_marker *tc_catalog_marker(const struct tc_catalog *catalog);
/* Whether an exception leaves the file's functions without calling their exit hook. */
bool tc_catalog_unwinds_silently(struct tc_catalog *catalog, uint32_t file);

/* Gives the packer the source lines of the functions seen since the last call. That can take long,
 * so it is left for a quiet moment. */
enum tc_status tc_catalog_locate(struct tc_catalog *catalog, struct tc_error *err);

#endif
