/* Notes, from inside an XRay program, which file each shared object is and what threads are called.
 * A note that cannot be written costs a name, and never disturbs the program. */
#include "record/shared.h"
#include "xray_protocol.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <trieconv/api.h>
#include <unistd.h>

static char notes_path[PATH_MAX]; /* empty while inert */
static pthread_key_t thread_end;

/* Opens the file each time, since the program may close or reuse any descriptor. */
static void note(enum tc_xray_note_kind kind, uint32_t number, char *text, size_t size) {
    struct tc_xray_note head = {kind, (uint32_t)getpid(), number, (uint32_t)size};
    const struct iovec parts[] = {{&head, sizeof head}, {text, size}};
    const int file = open(notes_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    const ssize_t written = writev(file, parts, 2);
    (void)written;
    close(file);
}

static void note_thread(pid_t tid) {
    char name[TC_TASK_NAME_BYTES] = "";
    tc_read_task_name((uint32_t)getpid(), (uint32_t)tid, name);
    if (name[0] != '\0')
        note(TC_XRAY_NOTE_THREAD, (uint32_t)tid, name, strlen(name));
}

static void note_ending_thread(void *unused) {
    (void)unused;
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    note_thread(gettid());
    pthread_setcancelstate(state, NULL);
}

__attribute__((destructor)) static void note_living_threads(void) {
    DIR *tasks = notes_path[0] != '\0' ? opendir("/proc/self/task") : NULL;
    if (tasks == NULL)
        return;
    for (const struct dirent *task; (task = readdir(tasks)) != NULL;)
        if (task->d_name[0] != '.')
            note_thread((pid_t)strtol(task->d_name, NULL, 10));
    closedir(tasks);
}

/* XRay has read its options by now, so changing them affects only programs executed later. */
__attribute__((constructor)) static void start_observing(void) {
    const char *path = getenv(TC_XRAY_NOTES_VARIABLE);
    const char *child_options = getenv(TC_XRAY_CHILD_VARIABLE);
    if (path == NULL || child_options == NULL)
        return;
    if (pthread_key_create(&thread_end, note_ending_thread) == 0) {
        snprintf(notes_path, sizeof notes_path, "%s", path);
        pthread_setspecific(thread_end, notes_path);
        note_thread(gettid());
    }
    setenv("XRAY_OPTIONS", child_options, 1);
    unsetenv(TC_XRAY_NOTES_VARIABLE);
    unsetenv(TC_XRAY_CHILD_VARIABLE);
}

/* True for a library built with -fxray-shared, which imports the function that numbers it. */
static bool registers_with_xray(const struct link_map *object) {
    static const char import[] = "__xray_register_dso";
    uintptr_t strings = 0;
    size_t size = 0;
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            strings = entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    if (strings == 0)
        return false;
    if (strings < object->l_addr) /* the loader does not relocate a read-only dynamic section */
        strings += object->l_addr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as integers
    return memmem((const void *)strings, size, import, sizeof import) != NULL;
}

static void note_object(const void *address) {
    static uint32_t objects; /* guarded by the loader's lock, and inherited by a fork like XRay's */
    Dl_info about;
    struct link_map *object;
    if (dladdr1(address, &about, (void **)&object, RTLD_DL_LINKMAP) == 0)
        return;
    const bool is_executable = object->l_name[0] == '\0';
    const bool is_this_library = object->l_ld == _DYNAMIC;
    if (is_executable || is_this_library || !registers_with_xray(object))
        return;
    char path[PATH_MAX];
    const size_t size = realpath(object->l_name, path) != NULL ? strlen(path) : 0;
    note(TC_XRAY_NOTE_OBJECT, ++objects, path, size);
}

/* XRay numbers libraries as their constructors run, in a function that cannot be interposed. But
 * just before its constructors, each library's `_init` calls this hook of gprof's, if it exists.
 * Wrapping dlopen instead would miss that order, and would change whose RUNPATH is searched. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
TC_API void __gmon_start__(void);
void __gmon_start__(void) {
    const int saved_errno = errno;
    start_observing(); /* other libraries may start before this one */
    if (notes_path[0] != '\0')
        note_object(__builtin_return_address(0));
    errno = saved_errno;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

struct thread_start {
    void *(*routine)(void *);
    void *argument;
};

static void *run_observed(void *allocated) {
    const struct thread_start start = *(struct thread_start *)allocated;
    free(allocated);
    pthread_setspecific(thread_end, notes_path); /* any value but NULL has the destructor run */
    return start.routine(start.argument);
}

/* A thread's name is final only as it ends, however it was set. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
TC_API int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument) {
    __typeof__(pthread_create) *create;
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    struct thread_start *start = notes_path[0] != '\0' ? malloc(sizeof *start) : NULL;
    if (start == NULL)
        return create(thread, attributes, routine, argument);
    *start = (struct thread_start){routine, argument};
    const int failure = create(thread, attributes, run_observed, start);
    if (failure != 0)
        free(start);
    return failure;
}
