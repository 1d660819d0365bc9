/* A calculator shell whose command loop calls setjmp once, and recovers there from every error. */
#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf top_level;
static long variables[26], saved[26], lines_left;
static char line[64], message[80], *cursor;
static long sum(void);

static _Noreturn void fail(const char *what) {
    snprintf(message, sizeof message, "%s at column %d", what, (int)(cursor - line));
    longjmp(top_level, 1);
}

static int accept(char wanted) {
    return *cursor == wanted ? *cursor++ : 0;
}

static long *variable(void) {
    if (!islower((unsigned char)*cursor))
        fail("expected a variable");
    return &variables[*cursor++ - 'a'];
}

static long factor(void) {
    if (accept('(')) {
        long value = sum();
        if (!accept(')'))
            fail("missing )");
        return value;
    }
    return isdigit((unsigned char)*cursor) ? *cursor++ - '0' : *variable();
}

static long product(void) {
    long value = factor();
    for (int op; (op = accept('*')) || (op = accept('/'));) {
        long right = factor();
        if (op == '/' && right == 0)
            fail("division by zero");
        value = (op == '*' ? value * right : value / right) % 1000;
    }
    return value;
}

static long sum(void) {
    long value = product();
    return accept('+') ? (value + sum()) % 1000 : value;
}

static void execute(void) {
    long *target = variable();
    if (!accept('='))
        fail("expected =");
    *target = sum();
    if (*cursor)
        fail("unexpected text");
}

static int read_line(void) {
    static const char *forms[] = {"a=%d+b*%d", "b=(a+%d)/%d", "c=((a+%d)*b)+%d", "d=3*(%d+(c/%d))"};
    int length = snprintf(line, sizeof line, forms[rand() % 4], rand() % 10, rand() % 10);
    if (rand() % 5 == 0)
        line[rand() % length] = '?';
    cursor = line;
    return lines_left-- > 0;
}

static void recover(void) {
    memcpy(variables, saved, sizeof saved);
    printf("error: %s\n", message);
}

static void command_loop(void) {
    if (setjmp(top_level))
        recover();
    while (read_line()) {
        memcpy(saved, variables, sizeof saved);
        execute();
    }
}

int main(int argc, char **argv) {
    srand(11);
    lines_left = argc > 1 ? atoi(argv[1]) : 5000;
    command_loop();
}
