/* Reads from an ELF file what the recorder would otherwise have to, inside the program. */
#ifndef TC_RECORD_FOLLOW_FILE_FACTS_H
#define TC_RECORD_FOLLOW_FILE_FACTS_H

#include "record/protocol/shared.h"

struct tc_file_survey {
    bool is_instrumented;
    bool lacks_loader; /* it is an ELF file that names none */
    bool is_by_clang;
};

/* Fills all of `facts`, which is zeroed, but its key and number. Any other kind of file has none.
 */
struct tc_file_survey tc_read_file_facts(int descriptor, struct tc_file_facts *facts);

#endif
