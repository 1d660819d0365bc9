/* How the preloaded library tells `trieconv record` what an XRay log leaves out. It appends notes
 * to a file, each in one write, so that threads and forked processes can share it. */
#ifndef TC_RECORD_RUNTIME_XRAY_PROTOCOL_H
#define TC_RECORD_RUNTIME_XRAY_PROTOCOL_H

#include <limits.h>
#include <stdint.h>

/* The file's path. Without it, the library takes no notes. */
#define TC_XRAY_NOTES_VARIABLE "TRIECONV_XRAY_NOTES"
/* What XRAY_OPTIONS becomes for the programs that this one executes. */
#define TC_XRAY_CHILD_VARIABLE "TRIECONV_XRAY_CHILD_OPTIONS"

enum tc_xray_note_kind { TC_XRAY_NOTE_OBJECT, TC_XRAY_NOTE_THREAD };

/* `text_size` bytes follow: an object's path (none if it is unknown), or a thread's name. */
struct tc_xray_note {
    uint32_t kind, pid;
    uint32_t number; /* XRay's for the object, or the tid */
    uint32_t text_size;
};

enum { TC_XRAY_NOTE_MAX_TEXT = PATH_MAX };

#endif
