// A stack machine with nested protected calls; its console leaves through a quit command.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

enum { PUSH, ADD, MOD, CALL, PCALL, WORDS = 8, LENGTH = 6, SLOTS = 32 };
struct handler {
    struct handler *previous;
    jmp_buf jump;
};
static struct handler *innermost;
static int code[WORDS][LENGTH], stack[SLOTS], top, depth, failures;
static const char *message;

static _Noreturn void vm_error(const char *why) {
    message = why;
    longjmp(innermost->jump, 1);
}

static void push(int value) {
    if (top == SLOTS)
        vm_error("stack overflow");
    stack[top++] = value % 1000;
}

static int pop(void) {
    if (top == 0)
        vm_error("stack underflow");
    return stack[--top];
}

static void arithmetic(int op) {
    int b = pop(), a = pop();
    if (op == MOD && b == 0)
        vm_error("modulo by zero");
    push(op == ADD ? a + b : a % b);
}

static int protected_call(void (*function)(int), int argument) {
    struct handler handler = {.previous = innermost};
    const int saved_top = top, saved_depth = depth;
    innermost = &handler;
    if (setjmp(handler.jump)) {
        innermost = handler.previous;
        top = saved_top;
        depth = saved_depth;
        return 0;
    }
    function(argument);
    innermost = handler.previous;
    return 1;
}

static void execute(int word) {
    if (++depth > 5)
        vm_error("calls nested too deeply");
    for (int pc = 0; pc < LENGTH; pc++) {
        const int op = code[word][pc] / WORDS, operand = code[word][pc] % WORDS;
        if (op == PUSH)
            push(operand);
        else if (op == CALL)
            execute(operand);
        else if (op == PCALL)
            push(protected_call(execute, operand));
        else
            arithmetic(op);
    }
    depth--;
}

static void define_word(int word) {
    static const int mix[] = {PUSH, PUSH, PUSH, PUSH, PUSH, ADD, ADD, MOD, CALL, PCALL};
    for (int pc = 0; pc < LENGTH; pc++) {
        const int op = pc ? mix[rand() % 10] : PUSH;
        code[word][pc] = op * WORDS + rand() % WORDS;
    }
}

static void quit(void) {
    printf("%d commands failed\n", failures);
    exit(0);
}

static void console(int commands) {
    for (;;) {
        if (commands-- <= 0)
            quit();
        const int word = rand() % WORDS;
        define_word(word);
        top = 0;
        if (!protected_call(execute, word))
            printf("error %d in word %d: %s\n", ++failures, word, message);
    }
}

int main(int argc, char **argv) {
    srand(77);
    return !protected_call(console, argc > 1 ? atoi(argv[1]) : 3000);
}
