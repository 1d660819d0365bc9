/* Link this into an instrumented program, before its other objects, to record with XRay's flight
 * data recorder whenever the environment has XRAY_FDR_OPTIONS. XRay cannot start that mode alone.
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
    const char *config = getenv("XRAY_FDR_OPTIONS");
    if (config == NULL)
        return;
    if (__xray_log_select_mode("xray-fdr") != 0)
        abort();
    __xray_log_init_mode("xray-fdr", config);
    __xray_patch();
    atexit(stop);
}
