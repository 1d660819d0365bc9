/* DevTools or speedscope take an event with one of these names for the browser's own, and then drop
 * it or give up on the whole file. A function so named is written with "()" after it. */
#include "formats/chrome/writer.h"

#include <stdlib.h>

/* In strcmp's order. tests/real checks the list against the DevTools engine. */
// clang-format off
static const char *const reserved_names[] = {
    "AbortPostTaskCallback", "ActivateLayerTree", "Animation", "BeginMainThreadFrame",
    "BeginRemoteFontLoad", "CommitLoad", "CompositeLayers", "CpuProfile", "DOMStats",
    "FireIdleCallback", "FrameCommittedInBrowser", "FunctionCall", "InteractiveTime",
    "InvalidateLayout", "LargestImagePaint::Candidate", "LargestTextPaint::Candidate",
    "LayoutInvalidationTracking", "LayoutShift", "MarkDOMContent", "MarkLoad", "MetaCharsetCheck",
    "NeedsBeginFrameChanged", "Paint", "PaintImage", "PaintTimingVisualizer::Viewport",
    "ParseHTML", "PreloadRenderBlockingStatusChange", "Profile", "ProfileChunk",
    "RenderFrameHostImpl::DidCommitSameDocumentNavigation", "RequestIdleCallback",
    "RequestMainThreadFrame", "ResourceChangePriority", "ResourceFinish", "ResourceMarkAsCached",
    "ResourceReceiveResponse", "ResourceReceivedData", "ResourceSendRequest",
    "ResourceWillSendRequest", "RunPostTaskCallback", "RunTask", "SchedulePostTaskCallback",
    "ScheduleStyleInvalidationTracking", "ScheduleStyleRecalculation", "SetLayerTreeId",
    "SoftNavigationStart", "StyleInvalidatorInvalidationTracking",
    "StyleRecalcInvalidationTracking", "SyntheticNetworkRequest",
    "SyntheticSoftFirstContentfulPaint", "TimerFire", "TimerInstall", "TracingSessionIdForWorker",
    "TracingStartedInBrowser", "TracingStartedInPage", "UpdateLayoutTree", "UserTiming::Measure",
    "WebSocketCreate", "WebSocketDestroy", "WebSocketReceive",
    "WebSocketReceiveHandshakeResponse", "WebSocketSend", "WebSocketSendHandshakeRequest",
    "firstContentfulPaint", "firstPaint", "largestContentfulPaint::Candidate",
    "largestContentfulPaint::CandidateForSoftNavigation", "navigationStart", "process_name",
    "thread_name",
};
// clang-format on

struct name {
    const char *bytes;
    size_t size;
};

static int compare_names(const void *key, const void *element) {
    const struct name *name = key;
    const char *reserved = *(const char *const *)element;
    const int order = memcmp(name->bytes, reserved, tc_min(name->size, strlen(reserved)));
    return order != 0 ? order : tc_compare(name->size, strlen(reserved));
}

void tc_chrome_escape_name(struct tc_output *out, const char *name, size_t size) {
    tc_escape_json(out, name, size);
    if (bsearch(&(struct name){name, size}, reserved_names, TC_COUNT(reserved_names),
                sizeof *reserved_names, compare_names) != NULL)
        tc_output_string(out, "()");
}
