/* Link this into an instrumented program, before its other objects, to record with XRay's flight
 * data recorder whenever the environment has XRAY_FDR_OPTIONS, or in profiling mode whenever it has
 * XRAY_PROFILING_OPTIONS. XRay cannot start these modes alone.
 */
#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier): XRay's interface, whose header is C++ only
int __xray_log_select_mode(const char *mode);
int __xray_log_init_mode(const char *mode, const char *config);
int __xray_patch(void);
int __xray_log_finalize(void);
int __xray_log_flushLog(void);
// NOLINTEND(bugprone-reserved-identifier)

static void stop(void) {
    __xray_log_finalize();
    __xray_log_flushLog();
}

__attribute__((constructor)) static void start(void) {
    const char *mode = getenv("XRAY_FDR_OPTIONS") != NULL ? "xray-fdr" : "xray-profiling";
    if (getenv("XRAY_FDR_OPTIONS") == NULL && getenv("XRAY_PROFILING_OPTIONS") == NULL)
        return;
    if (__xray_log_select_mode(mode) != 0)
        abort();
    __xray_log_init_mode(mode, ""); /* each mode reads its own variable */
    __xray_patch();
    atexit(stop);
}
