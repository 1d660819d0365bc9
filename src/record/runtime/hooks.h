/* The hooks of -finstrument-functions, under names that no other library can take. */
#ifndef TC_RECORD_RUNTIME_HOOKS_H
#define TC_RECORD_RUNTIME_HOOKS_H

#include "record/runtime/writer.h"

TC_HIDDEN void tc_hook_enter(void *function, void *caller);
TC_HIDDEN void tc_hook_exit(void *function, void *caller);

/* Once the writer may be used. Writes the notes of calls that came before. */
void tc_hooks_start(void);

#endif
