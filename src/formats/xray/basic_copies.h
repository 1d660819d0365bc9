/* Where a basic log has records that equal those at its restarts, and which times lie where. */
#ifndef TC_FORMATS_XRAY_BASIC_COPIES_H
#define TC_FORMATS_XRAY_BASIC_COPIES_H

#include "formats/xray/basic.h"

enum { TC_NO_COPY = 0, TC_COPY_FILTER_BITS = 16 };

struct tc_byte_range {
    uint64_t start, end;
};

/* A record that equals the one at some restart. */
struct tc_copy {
    uint64_t offset;
    struct tc_entry *first; /* its record's entry in `firsts` */
    size_t later;           /* 1 + index of the next copy of the same record, or TC_NO_COPY */
    size_t stretch;
    uint64_t grown; /* of a record's first copy: the latest repeat that ran on into new records */
};

/* At most a buffer's worth of one segment. */
struct tc_stretch {
    struct tc_byte_range bytes;
    uint64_t thread, latest_ticks;
};

struct tc_raw_record {
    uint8_t bytes[TC_BASIC_RECORD_BYTES];
    struct tc_basic_record parsed;
};

struct tc_copies {
    struct tc_log *log;
    struct tc_window window;
    struct tc_table firsts; /* by a record's bytes, in the form of `later` */
    TC_VECTOR(struct tc_copy) list;
    TC_VECTOR(struct tc_stretch) stretches; /* of each parent in turn, in file order */
    bool *is_parent;                        /* by thread number: whether it has a restart */
    bool filter[1 << TC_COPY_FILTER_BITS];  /* spares most records a look in the table */
};

static inline bool tc_basic_belongs_to(struct tc_basic_record record, uint64_t thread) {
    return record.type != TC_BASIC_DAMAGED && record.thread == thread;
}

enum tc_status tc_raw_record_read(const struct tc_log *log, uint64_t offset,
                                  struct tc_raw_record *record, struct tc_error *err);

/* Call tc_copies_destroy even if this fails. */
enum tc_status tc_copies_find(struct tc_log *log, const struct tc_restart *restarts, size_t count,
                              struct tc_copies **copies, struct tc_error *err);
void tc_copies_destroy(struct tc_copies *copies);

/* Of a restart's record. NULL if the file has changed. */
struct tc_copy *tc_copies_first(const struct tc_copies *copies, const struct tc_raw_record *record);

#endif
