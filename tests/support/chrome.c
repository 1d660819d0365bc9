#include "support/chrome.h"

#include "base/vector.h"

#include <yajl/yajl_tree.h>

struct call {
    const char *path, *name;
    uint64_t start_ns, end_ns;
    bool partial;
    size_t parent; /* 1 + its index, or 0 */
};

struct listing {
    yajl_val root;
    TC_VECTOR(struct call) calls;
    size_t open; /* as `parent` */
    uint64_t now_ns;
    const char *thread;
};

static yajl_val member(yajl_val object, const char *key) {
    return yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_any);
}

static const char *string_at(yajl_val object, const char *key) {
    yajl_val value = member(object, key);
    return YAJL_IS_STRING(value) ? value->u.string : "";
}

static const char *number_at(yajl_val object, const char *key) {
    yajl_val value = member(object, key);
    cr_assert(YAJL_IS_NUMBER(value), "%s is no number", key);
    return value != NULL ? value->u.number.r : "";
}

static uint64_t ns_at(yajl_val object, const char *key) {
    char *rest;
    const uint64_t us = strtoull(number_at(object, key), &rest, 10);
    return us * 1000 + (*rest == '.' ? strtoull(rest + 1, NULL, 10) : 0);
}

static const char *path_of_frame(const struct listing *self, const char *id) {
    const char *path = NULL;
    while (id[0] != '\0') {
        yajl_val frame = member(member(self->root, "stackFrames"), id);
        const char *name = string_at(frame, "name");
        path = path == NULL ? name : text("%s;%s", name, path);
        id = string_at(frame, "parent");
    }
    return path != NULL ? path : "";
}

static void begin(struct listing *self, yajl_val event, bool complete) {
    struct call call = {.name = string_at(event, "name"),
                        .start_ns = self->now_ns,
                        .end_ns = self->now_ns + (complete ? ns_at(event, "dur") : 0),
                        .partial = strcmp(string_at(event, "cat"), "partial") == 0};
    while (complete && self->open != 0 && self->calls.items[self->open - 1].end_ns < call.end_ns)
        self->open = self->calls.items[self->open - 1].parent;
    call.parent = self->open;
    call.path = self->open == 0 ? call.name
                                : text("%s;%s", self->calls.items[self->open - 1].path, call.name);
    if (!complete && self->calls.count < 500) /* the look-up is linear */
        EXPECT_TEXT(path_of_frame(self, string_at(event, "sf")), call.path);
    require_ok(TC_PUSH(&self->calls, call, &last_error));
    self->open = self->calls.count;
}

static void end(struct listing *self, yajl_val event) {
    cr_assert(self->open != 0, "an E with no B");
    if (self->open == 0)
        return;
    struct call *call = &self->calls.items[self->open - 1];
    EXPECT_TEXT(string_at(event, "name"), call->name);
    cr_assert_eq(strcmp(string_at(event, "cat"), call->partial ? "partial" : ""), 0);
    call->end_ns = self->now_ns;
    self->open = call->parent;
}

static void take(struct listing *self, yajl_val event) {
    const char phase = string_at(event, "ph")[0];
    const char *thread = text("%s/%s", number_at(event, "pid"), number_at(event, "tid"));
    if (phase == 'M')
        return;
    if (strcmp(thread, self->thread) != 0) {
        cr_assert(self->open == 0 || phase == 'X', "a B with no E");
        self->thread = thread;
        self->open = self->now_ns = 0;
    }
    cr_assert_geq(ns_at(event, "ts"), self->now_ns);
    self->now_ns = ns_at(event, "ts");
    if (phase == 'E')
        end(self, event);
    else if (phase != 'i')
        begin(self, event, phase == 'X');
}

const char *calls_in(const char *json) {
    char message[256];
    struct listing self = {.root = yajl_tree_parse(json, message, sizeof message), .thread = ""};
    yajl_val events = member(self.root, "traceEvents");
    cr_assert(YAJL_IS_ARRAY(events), "%s", message);
    for (size_t i = 0; events != NULL && i < events->u.array.len; i++)
        take(&self, events->u.array.values[i]);
    cr_assert_eq(count_of(json, "\"ph\":\"B\""), count_of(json, "\"ph\":\"E\""));
    struct tc_output *list = new_buffer();
    for (size_t i = 0; i < self.calls.count; i++) {
        const struct call *call = &self.calls.items[i];
        tc_output_format(list, "%s %" PRIu64 "..%" PRIu64 "%s\n", call->path, call->start_ns,
                         call->end_ns, call->partial ? " partial" : "");
    }
    free(self.calls.items);
    yajl_tree_free(self.root);
    return text_of(list);
}

const char *calls_of(const char *log) {
    const struct outcome outcome = convert_log(log, "chrome");
    cr_assert_eq(outcome.status, TC_OK, "%s", outcome.err);
    return calls_in(outcome.out);
}
