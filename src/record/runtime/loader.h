/* Follows the dynamic loader as a debugger does: the loader calls an empty function whenever its
 * lists of objects change, and we patch that function. It is the one place that shows every
 * object, in every namespace, before any of its code runs. */
#ifndef TC_RECORD_RUNTIME_LOADER_H
#define TC_RECORD_RUNTIME_LOADER_H

/* Takes in the objects that are there, and from then on those that come and go. */
void tc_loader_watch(void);
/* The patched function calls this. */
void tc_loader_changed(void);

#endif
