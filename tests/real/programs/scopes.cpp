// Hand-placed scopes, and an exception that passes through one.
#include <trieconv/record.h>

extern "C" __attribute__((noinline)) void thrower() {
    throw 1;
}

extern "C" __attribute__((noinline)) void parse(const char *file) {
    const tc_scope scope("Parse", file);
    thrower();
}

int main() {
    const char *const files[] = {"a.c", "b.c", "a.c"};
    for (const char *file : files) {
        try {
            parse(file);
        } catch (int) {
            tc_mark_instant("caught");
        }
    }
    tc_scope_begin("Link", nullptr);
    tc_scope_end();
}
