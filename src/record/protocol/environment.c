#include "record/protocol/environment.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { AMENDMENTS = 4, AMENDMENT_BYTES = 64 /* without the recorder's path and the old value */ };

struct amendment {
    const char *assignment, *text;
    enum { REPLACES, GOES_FIRST, GOES_LAST_IF_SET } how;
};

/* NULL unless `text` starts with `prefix`. The recorder gets here before the C library starts. */
static const char *after(const char *text, const char *prefix) {
    for (; *prefix != '\0'; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

const char *tc_environment_find(char *const *environment, const char *assignment) {
    const char *value = NULL;
    for (; environment != NULL && *environment != NULL && value == NULL; environment++)
        value = after(*environment, assignment);
    return value;
}

uint64_t tc_take_number(const char **text) {
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = 10 * number + (uint64_t)(**text - '0');
    *text += **text != '\0';
    return number;
}

/* A relative path would mean nothing to the collector. A bare name is one on PATH. */
static void copy_path(char to[TC_PATH_BYTES], const char *path) {
    const bool is_relative = path[0] != '/' && strchr(path, '/') != NULL;
    const long size = is_relative ? TC_SYSCALL(SYS_getcwd, to, TC_PATH_BYTES - 1) : 0;
    const size_t used = size > 0 ? (size_t)size : 0;
    if (used > 0)
        to[used - 1] = '/';
    tc_copy_string(to + used, TC_PATH_BYTES - used, after(path, "./") != NULL ? path + 2 : path);
}

uint64_t tc_ticket_issue(struct tc_shared *shared, const char *path, uint32_t pid) {
    for (size_t tries = 0; tries < TC_TICKETS; tries++) {
        const uint64_t number = ++shared->serials;
        struct tc_ticket *ticket = &shared->tickets[number % TC_TICKETS];
        if (!atomic_compare_exchange_strong(&ticket->number, &(uint64_t){0}, number))
            continue;
        copy_path(ticket->path, path);
        tc_ticket_assign(shared, number, pid);
        return number;
    }
    return 0;
}

void tc_ticket_assign(struct tc_shared *shared, uint64_t number, uint32_t pid) {
    struct tc_ticket *ticket = &shared->tickets[number % TC_TICKETS];
    /* The collector could make nothing of a pid of another namespace. */
    if (number == 0 || ticket->number != number || tc_pid_namespace() != shared->pid_namespace)
        return;
    ticket->pid = pid;
    if (ticket->number != number) /* it was handed in just now */
        atomic_compare_exchange_strong(&ticket->pid, &pid, 0);
}

bool tc_ticket_hand_in(struct tc_shared *shared, uint64_t number) {
    struct tc_ticket *ticket = &shared->tickets[number % TC_TICKETS];
    if (number == 0 || ticket->number != number)
        return false;
    ticket->pid = 0;
    return atomic_compare_exchange_strong(&ticket->number, &number, 0);
}

static void list_amendments(const struct tc_shared *shared, const char *recording,
                            struct amendment list[AMENDMENTS]) {
    list[0] = (struct amendment){TC_SHARED_VARIABLE, recording, REPLACES};
    list[1] = (struct amendment){"LD_PRELOAD=", shared->recorder, GOES_FIRST};
    /* ASan would not start after another library. The recorder passes each call on to it. */
    list[2] = (struct amendment){"ASAN_OPTIONS=", "verify_asan_link_order=0", GOES_FIRST};
    /* XRay's runtime would take the sleds for itself. */
    list[3] = (struct amendment){"XRAY_OPTIONS=", "patch_premain=0", GOES_LAST_IF_SET};
}

static size_t count_variables(char *const *environment) {
    size_t count = 0;
    while (environment != NULL && environment[count] != NULL)
        count++;
    return count;
}

size_t tc_environment_room(const struct tc_shared *shared, char *const *environment) {
    struct amendment list[AMENDMENTS];
    list_amendments(shared, "", list);
    size_t size = (count_variables(environment) + AMENDMENTS + 1) * sizeof(char *);
    for (size_t i = 0; i < AMENDMENTS; i++) {
        const char *old = tc_environment_find(environment, list[i].assignment);
        size += AMENDMENT_BYTES + strlen(list[i].text) + (old != NULL ? strlen(old) : 0);
    }
    return size;
}

/* Whether `old`, which may be NULL, is as the amendment wants it. */
static bool is_amended(const struct amendment *amendment, const char *old) {
    const size_t size = strlen(amendment->text);
    if (amendment->how == GOES_LAST_IF_SET)
        return old == NULL ||
               (strlen(old) >= size && strcmp(old + strlen(old) - size, amendment->text) == 0);
    return amendment->how == GOES_FIRST && old != NULL && strstr(old, amendment->text) != NULL;
}

/* Returns the byte after the variable's NUL. */
static char *put_variable(char *at, const struct amendment *amendment, const char *old) {
    const bool joins = old != NULL && amendment->how != REPLACES;
    at = stpcpy(at, amendment->assignment);
    if (joins && amendment->how == GOES_LAST_IF_SET)
        at = stpcpy(stpcpy(at, old), ":");
    at = stpcpy(at, amendment->text);
    if (joins && amendment->how == GOES_FIRST)
        at = stpcpy(stpcpy(at, ":"), old);
    return at + 1;
}

char **tc_environment_amend(const struct tc_shared *shared, int segment, uint64_t ticket,
                            char *const *environment, void *room) {
    char recording[AMENDMENT_BYTES / 2];
    snprintf(recording, sizeof recording, "%d:%" PRIu64, segment, ticket);
    struct amendment list[AMENDMENTS];
    list_amendments(shared, recording, list);
    size_t count = count_variables(environment);
    char **variables = room;
    char *text = (char *)(variables + count + AMENDMENTS + 1);
    for (size_t i = 0; i < count; i++)
        variables[i] = environment[i];
    for (const struct amendment *amendment = list; amendment < list + AMENDMENTS; amendment++) {
        size_t place = 0;
        const char *old = NULL;
        while (place < count && (old = after(variables[place], amendment->assignment)) == NULL)
            place++;
        if (is_amended(amendment, old))
            continue;
        count += place == count;
        variables[place] = text;
        text = put_variable(text, amendment, old);
    }
    variables[count] = NULL;
    return variables;
}
