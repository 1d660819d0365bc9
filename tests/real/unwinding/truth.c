/* Ground truth for one thread that throws or calls longjmp. At exit it writes two basic-mode logs:
 * $TRUTH_BASE.log has the events as XRay gives them, and $TRUTH_BASE.truth adds an exit for each
 * skipped frame, before the first event that shows it gone.
 *
 * If $TRUTH_STEADY is set, times are made up, so that every run writes the same logs: each event
 * takes STEP_NS, and each landing of the C++ unwinder takes UNWINDER_NS.
 *
 * Compile with -fxray-instrument -fxray-instruction-threshold=1000000, so that only the probes get
 * sleds, and with -fxray-ignore-loops.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

int __xray_set_handler(void (*handler)(int32_t function, int kind));
int __xray_remove_handler(void);
int __xray_patch(void);

#define PROBE __attribute__((xray_always_instrument, noinline))

enum { ENTRY, EXIT, TAIL_EXIT, KINDS };
enum { MAX_EVENTS = 1 << 27, WARM_EVENTS = 1 << 22, MAX_DEPTH = 1 << 16 };
enum { STEP_NS = 30, UNWINDER_NS = 2000 };

static struct event {
    uint64_t ns;
    int32_t function;
    uint8_t kind;
    bool skipped;
} * events;

static struct frame {
    const uintptr_t *slot; /* where its return address is */
    uintptr_t return_address;
    int32_t function;
} frames[MAX_DEPTH];

static size_t event_count, depth;
static uintptr_t slot_offsets[KINDS]; /* from the handler's frame; each trampoline has its own */
static volatile uintptr_t probe_slot;
static bool calibrated, is_steady;
static uint64_t steady_ns;

static void require(bool condition, const char *problem) {
    if (!condition) {
        fprintf(stderr, "truth: %s\n", problem);
        _Exit(1);
    }
}

static void add(struct event event) {
    require(event_count < MAX_EVENTS, "too many events");
    events[event_count++] = event;
}

/* A frame is gone if the stack has shrunk past it or its return address was overwritten. The second
 * test is for callbacks from uninstrumented code, which may begin deeper than the skipped frame. */
static size_t count_live_frames(const uintptr_t *slot, int kind) {
    const uintptr_t *lowest = kind == ENTRY ? slot + 1 : slot;
    size_t live = 0;
    while (live < depth && frames[live].slot >= lowest &&
           *frames[live].slot == frames[live].return_address)
        live++;
    return live;
}

/* The C++ runtime calls this to name the cleanup or handler where the unwinder is to land. */
void _Unwind_SetIP(void *context, uintptr_t address) {
    static void (*next)(void *, uintptr_t);
    if (next == NULL)
        next = (void (*)(void *, uintptr_t))dlsym(RTLD_NEXT, "_Unwind_SetIP");
    steady_ns += UNWINDER_NS;
    next(context, address);
}

static uint64_t now_ns(void) {
    if (is_steady)
        return steady_ns += STEP_NS;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void handle(int32_t function, int kind) {
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!calibrated) {
        slot_offsets[kind] = -here;
        return;
    }
    const uint64_t ns = now_ns();
    const uintptr_t *slot = (const uintptr_t *)(here + slot_offsets[kind]);
    for (const size_t live = count_live_frames(slot, kind); depth > live;)
        add((struct event){ns, frames[--depth].function, EXIT, true});
    if (kind == ENTRY) {
        require(depth < MAX_DEPTH, "too deep");
        frames[depth++] = (struct frame){slot, *slot, function};
    } else {
        require(depth > 0 && frames[depth - 1].slot == slot &&
                    frames[depth - 1].function == function,
                "an exit matches no frame");
        depth--;
    }
    add((struct event){ns, function, (uint8_t)kind, false});
}

/* Between them, the probes pass through all three trampolines with the same slot. */
PROBE static void probe_leaf(void) {
    probe_slot = (uintptr_t)__builtin_frame_address(0) + sizeof(void *);
}

PROBE static void probe_tail(void) {
    __attribute__((musttail)) return probe_leaf();
}

static void write_log(const char *suffix, bool with_skipped) {
    const char *base = getenv("TRUTH_BASE");
    require(base != NULL, "TRUTH_BASE is not set");
    char path[4096];
    snprintf(path, sizeof path, "%s.%s", base, suffix);
    FILE *file = fopen(path, "wb");
    require(file != NULL, "cannot create a log");
    const struct {
        uint16_t version, type;
        uint32_t flags;
        uint64_t frequency, unused[2];
    } header = {.version = 3, .flags = 3, .frequency = 1000000000};
    fwrite(&header, sizeof header, 1, file);
    for (const struct event *event = events; event < events + event_count; event++) {
        const struct {
            uint16_t type;
            uint8_t cpu, kind;
            int32_t function;
            uint64_t ticks;
            uint32_t tid, pid;
            uint64_t unused;
        } record = {0, 0, event->kind, event->function, event->ns, 1, 1, 0};
        if (with_skipped || !event->skipped)
            fwrite(&record, sizeof record, 1, file);
    }
    require(!ferror(file) && fclose(file) == 0, "cannot write a log");
}

static void finish(void) {
    __xray_remove_handler();
    write_log("log", false);
    write_log("truth", true);
}

__attribute__((constructor(101))) static void start(void) {
    events = mmap(NULL, MAX_EVENTS * sizeof *events, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(events != MAP_FAILED, "out of memory");
    /* A page fault would look like the unwinder's pause. */
    for (size_t i = 0; i < WARM_EVENTS; i++)
        events[i].ns = 1;
    is_steady = getenv("TRUTH_STEADY") != NULL;
    __xray_set_handler(handle);
    __xray_patch();
    probe_tail();
    for (int kind = 0; kind < KINDS; kind++) {
        require(slot_offsets[kind] != 0, "the probes missed a trampoline");
        slot_offsets[kind] += probe_slot;
    }
    calibrated = true;
    atexit(finish);
}
