/* Properties of random logs. The model is rules 1 to 6 in their plainest form. */
#include "base/vector.h"
#include "support/chrome.h"
#include "support/encode.h"

SUITE(laws);

enum { ROOT = -1 };

struct call {
    unsigned long function;
    uint64_t start, end;
    bool partial;
    long parent;
};

struct model {
    TC_VECTOR(struct call) calls;
    long top;
    uint64_t origin, now;
};

static void model_exit(struct model *self, unsigned long function) {
    struct call *calls = self->calls.items;
    if (self->top == ROOT) {
        memmove(calls + 1, calls, self->calls.count++ * sizeof *calls);
        calls[0] = (struct call){function, self->origin, self->now, true, ROOT};
        for (size_t i = 1; i < self->calls.count; i++)
            calls[i].parent++;
        return;
    }
    long match = self->top;
    while (match != ROOT && calls[match].function != function)
        match = calls[match].parent;
    for (; match != ROOT && self->top != calls[match].parent; self->top = calls[self->top].parent) {
        calls[self->top].end = self->now;
        calls[self->top].partial = self->top != match;
    }
}

static struct model run_model(const char *script) {
    struct model self = {.top = ROOT};
    require_ok(TC_RESERVE(&self.calls, count_of(script, "@") + 1, &last_error));
    for (const char *word = script; (word = strpbrk(word, "+-~")) != NULL; word++) {
        const unsigned long function = strtoul(word + 1, NULL, 10);
        self.now = tc_max(self.now, strtoull(strchr(word, '@') + 1, NULL, 10));
        self.origin = self.origin == 0 ? self.now : self.origin;
        if (word[0] == '+') {
            self.calls.items[self.calls.count] =
                (struct call){function, self.now, 0, true, self.top};
            self.top = (long)self.calls.count++;
        } else {
            model_exit(&self, function);
        }
    }
    for (; self.top != ROOT; self.top = self.calls.items[self.top].parent)
        self.calls.items[self.top].end = self.now;
    return self;
}

static const char *modelled_calls(const char *script) {
    const struct model model = run_model(script);
    const char **paths = calloc(model.calls.count + 1, sizeof *paths);
    struct tc_output *list = new_buffer();
    for (size_t i = 0; i < model.calls.count; i++) {
        const struct call *call = &model.calls.items[i];
        paths[i] = call->parent == ROOT ? text("#%lu", call->function)
                                        : text("%s;#%lu", paths[call->parent], call->function);
        tc_output_format(list, "%s %" PRIu64 "..%" PRIu64 "%s\n", paths[i],
                         call->start - model.origin, call->end - model.origin,
                         call->partial ? " partial" : "");
    }
    free(paths);
    free(model.calls.items);
    return text_of(list);
}

/* Folds a list of calls by other means, which also shows that self times add up to the roots'. */
static const char *fold(const char *calls) {
    return output_of(
        "awk '{ split($2, t, /[.][.]/); self[$1] += t[2] - t[1];"
        "       if (sub(/;[^;]*$/, \"\", $1)) self[$1] -= t[2] - t[1] }"
        "     END { for (p in self) if (self[p]) printf \"%%s %%.0f\\n\", p, self[p] }' %s"
        "| LC_ALL=C sort",
        write_file(calls, strlen(calls)));
}

static struct outcome with_jobs(const char *log, const char *format, unsigned jobs) {
    const struct outcome outcome =
        convert(&(struct tc_trace_options){.logs = &log, .log_count = 1, .jobs = jobs},
                tc_backend_find(format), NULL);
    cr_assert(outcome.status == TC_OK && outcome.out[0] != '\0', "%s", outcome.err);
    return outcome;
}

Test(laws, timelines_and_stacks_agree_with_the_model) {
    for (size_t round = 0; round < 60; round++) {
        const char *script = random_script(round < 56 ? 5 + 4 * round : 15000, round % 4 != 0);
        const char *calls = modelled_calls(script);
        const char *log = round % 2 ? basic(script) : fdr(script);
        EXPECT_TEXT(calls_in(output_of("trieconv convert --no-inference %s", log)), calls);
        EXPECT_TEXT(output_of("trieconv stack --merge-threads --no-inference %s", log),
                    fold(calls));
        /* The model lacks rule 7, but the two passes must still agree under it. */
        EXPECT_TEXT(folded(log), fold(calls_of(log)));
    }
}

Test(laws, the_number_of_jobs_never_changes_the_output) {
    static const char *const formats[] = {"chrome", "folded", "tree", "info"};
    for (size_t round = 0; round < 4; round++) {
        const char *script =
            text("%s 2: %s", random_script(140000, round >= 2), random_script(9000, true));
        const char *log = round % 2 ? basic(script) : fdr(script);
        for (size_t i = 0; i < TC_COUNT(formats); i++) {
            const struct outcome alone = with_jobs(log, formats[i], 1);
            const struct outcome together = with_jobs(log, formats[i], 5);
            EXPECT_TEXT(together.out, alone.out);
            EXPECT_TEXT(together.err, alone.err);
        }
    }
}

/* The thread's parts meet inside calls that began before the log, and that end in all manners. */
Test(laws, parts_join_across_calls_with_missing_ends) {
    const char *filler = repeated("+5@50 -5@50 ", 20000);
    const char *const endings[] = {"-2@60 -1@70 -8@80", "-1@70", "+6@55 -1@70", "-7@55 -2@60",
                                   "-2@40"};
    for (size_t i = 0; i < TC_COUNT(endings); i++) {
        const char *log = fdr(text("-9@5 +1@10 +2@20 %s%s | %s +3@90", filler, filler, endings[i]));
        const char *longer =
            fdr(text("-9@5 +1@10 +2@20 %s%s | %s%s", filler, filler, filler, endings[i]));
        EXPECT_TEXT(with_jobs(log, "chrome", 4).out, with_jobs(log, "chrome", 1).out);
        EXPECT_TEXT(with_jobs(longer, "chrome", 4).out, with_jobs(longer, "chrome", 1).out);
        EXPECT_TEXT(with_jobs(longer, "tree", 4).out, with_jobs(longer, "tree", 1).out);
    }
}

Test(laws, merged_stacks_ignore_order_and_grouping) {
    const char *a = random_script(300, true);
    const char *b = random_script(300, true);
    const char *c = random_script(300, false);
    const char *together = folded(basic(text("1: %s 2: %s 3: %s", a, b, c)));
    EXPECT_TEXT(output_of("trieconv stack --merge-threads %s %s %s", basic(c), fdr(a), basic(b)),
                together);
    EXPECT_TEXT(
        output_of("trieconv stack --merge-threads %s %s", fdr(text("7: %s 4: %s", b, c)), basic(a)),
        together);
}

Test(laws, complete_events_show_the_same_calls) {
    const char *log = fdr(random_script(12000, true));
    const char *spans = "| cut -d' ' -f2-"; /* an X event of no length has no certain parent */
    const char *complete = calls_in(output_of("trieconv convert --events complete %s", log));
    const char *duration = calls_of(log);
    EXPECT_TEXT(output_of("cat %s %s", write_file(complete, strlen(complete)), spans),
                output_of("cat %s %s", write_file(duration, strlen(duration)), spans));
}
