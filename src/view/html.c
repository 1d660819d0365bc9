/* A flame graph in one page that needs no network: the files in html/, with the tries as JSON. */
#include "backend/writing.h"
#include "io/text.h"

/* Defines `name` as a file's text. The assembler reads it, relative to where the compiler runs, and
 * -MMD does not see that: the Makefile names the dependency. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n"              \
            ".incbin \"" path "\"\n.byte 0\n.popsection");                                         \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(tc_html_page, "src/view/page.html");
EMBED(tc_html_style, "src/view/page.css");
EMBED(tc_html_script, "src/view/page.js");

/* The inside of a JSON string that reads back as tc_escape_text would write it. Without a '<',
 * nothing can end the script element or open a comment in it. */
static void escape(struct tc_output *out, const char *name, size_t size) {
    static const struct tc_spelling script = {
        .printable = {['"'] = "\\\"", ['\\'] = "\\\\", ['<'] = "\\u003c"}, .byte_prefix = "\\\\x"};
    tc_text_escape(out, name, size, &script);
}

/* Copies the page up to `marker`, which it must hold, and returns what follows that. */
static const char *copy_until(const char *page, const char *marker, struct tc_output *out) {
    const char *at = strstr(page, marker);
    tc_output_bytes(out, page, (size_t)(at - page));
    return at + strlen(marker);
}

static void write_field(const char *before, uint64_t value, struct tc_output *out) {
    tc_output_string(out, before);
    tc_output_number(out, value);
}

/* The nodes are in preorder, four numbers each: depth, function, calls and total time. */
static enum tc_status write_thread(const struct tc_stacks *stacks, struct tc_output *out,
                                   struct tc_error *err) {
    tc_output_string(out, "{");
    if (stacks->thread != NULL && !stacks->thread->unknown) {
        write_field("\"pid\":", stacks->thread->pid, out);
        write_field(",\"tid\":", stacks->thread->tid, out);
        tc_output_string(out, ",");
    }
    tc_output_string(out, "\"nodes\":[");
    const char *separator = "";
    for (struct tc_walk walk = tc_walk_start(stacks->trie); tc_walk_next(&walk);) {
        if (walk.leaving)
            continue;
        write_field(separator, walk.node->depth, out);
        write_field(",", walk.node->function, out);
        write_field(",", walk.node->calls, out);
        write_field(",", walk.node->total_ns, out);
        separator = ",";
        TC_TRY(tc_output_check(out, err));
    }
    tc_output_string(out, "]}");
    return TC_OK;
}

static enum tc_status write_data(const struct tc_profile *profile, struct tc_output *out,
                                 struct tc_error *err) {
    write_field("{\"inTicks\":", tc_in_ticks(profile), out);
    write_field(",\"hasCounts\":", tc_profile_has_counts(profile), out);
    write_field(",\"byCount\":", tc_profile_options(profile)->weight == TC_WEIGHT_COUNT, out);
    tc_output_string(out, ",\n\"names\":[");
    for (uint32_t i = 0; i < tc_profile_function_count(profile); i++) {
        tc_output_string(out, i > 0 ? ",\"" : "\"");
        tc_write_label(profile, i, out);
        tc_output_string(out, "\"");
    }
    tc_output_string(out, "],\n\"threads\":[");
    for (size_t i = 0; i < tc_profile_stacks_count(profile); i++) {
        tc_output_string(out, i > 0 ? ",\n" : "\n");
        TC_TRY(write_thread(tc_profile_stacks(profile, i), out, err));
    }
    tc_output_string(out, "]}");
    return TC_OK;
}

static enum tc_status write_html(const struct tc_profile *profile, struct tc_output *out,
                                 struct tc_error *err) {
    const char *rest = copy_until(tc_html_page, "/* page.css */", out);
    tc_output_string(out, tc_html_style);
    rest = copy_until(rest, "/* data */", out);
    TC_TRY(write_data(profile, out, err));
    rest = copy_until(rest, "/* page.js */", out);
    tc_output_string(out, tc_html_script);
    tc_output_string(out, rest);
    return TC_OK;
}

const struct tc_backend tc_html_backend = {
    .name = "html",
    .summary = "an interactive flame graph in one page",
    .traits = TC_KEEPS_THREADS,
    .escape = escape,
    .write = write_html,
};
