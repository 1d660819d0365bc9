#include "record/xray_notes.h"

#include "record/runtime/xray_protocol.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static enum tc_status add_note(struct tc_xray_notes *notes, const struct tc_xray_note *note,
                               const char *bytes, struct tc_error *err) {
    const char *text = tc_arena_copy(&notes->strings, bytes, note->text_size);
    if (text == NULL)
        return TC_FAIL_NOMEM(err);
    if (note->kind == TC_XRAY_NOTE_THREAD) {
        const struct tc_xray_thread_name thread = {
            {note->pid, note->number}, notes->threads.count, text};
        return TC_PUSH(&notes->threads, thread, err);
    }
    if (note->number < TC_OBJECT_COUNT) {
        const char **path = &notes->objects[note->number];
        *path = *path == NULL || strcmp(*path, text) == 0 ? text : "";
    }
    return TC_OK;
}

static enum tc_status add_notes(struct tc_xray_notes *notes, FILE *file, struct tc_error *err) {
    struct tc_xray_note note;
    char text[TC_XRAY_NOTE_MAX_TEXT];
    while (fread(&note, sizeof note, 1, file) == 1 && note.text_size <= sizeof text &&
           fread(text, 1, note.text_size, file) == note.text_size)
        TC_TRY(add_note(notes, &note, text, err));
    return TC_OK;
}

static int compare_ids(const void *a, const void *b) {
    const struct tc_xray_thread_name *first = a;
    const struct tc_xray_thread_name *second = b;
    return tc_thread_id_compare(first->id, second->id);
}

static int compare_ids_then_latest(const void *a, const void *b) {
    const struct tc_xray_thread_name *first = a;
    const struct tc_xray_thread_name *second = b;
    const int by_id = compare_ids(a, b);
    return by_id != 0 ? by_id : tc_compare(second->order, first->order);
}

static void keep_last_names(struct tc_xray_notes *notes) {
    TC_SORT(&notes->threads, compare_ids_then_latest);
    struct tc_xray_thread_name *threads = notes->threads.items;
    size_t kept = 0;
    for (size_t i = 0; i < notes->threads.count; i++)
        if (kept == 0 || compare_ids(&threads[kept - 1], &threads[i]) != 0)
            threads[kept++] = threads[i];
    notes->threads.count = kept;
}

enum tc_status tc_xray_notes_read(struct tc_xray_notes *notes, const char *path,
                                  struct tc_error *err) {
    FILE *file = fopen(path, "rbe");
    if (file == NULL)
        return errno == ENOENT ? TC_OK : TC_FAIL_ERRNO(err, "cannot read %s", path);
    const enum tc_status status = add_notes(notes, file, err);
    fclose(file);
    keep_last_names(notes);
    return status;
}

void tc_xray_notes_deinit(struct tc_xray_notes *notes) {
    free(notes->threads.items);
    tc_arena_deinit(&notes->strings);
}

const char *tc_xray_notes_name(const struct tc_xray_notes *notes, struct tc_thread_id thread,
                               const char *otherwise) {
    if (notes->threads.count == 0)
        return otherwise;
    const struct tc_xray_thread_name key = {.id = thread};
    const struct tc_xray_thread_name *found =
        bsearch(&key, notes->threads.items, notes->threads.count, sizeof key, compare_ids);
    return found != NULL ? found->name : otherwise;
}
