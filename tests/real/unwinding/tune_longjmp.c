/* An interpreter of prefix expressions whose errors longjmp to the nearest protected call. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static struct cell {
    char op;
    struct cell *left, *right;
} heap[256];
static size_t heap_used;
static char source[256], message[64];
static const char *cursor;
static jmp_buf *catcher;
static unsigned errors;

NOINLINE static _Noreturn void raise_error(const char *what) {
    snprintf(message, sizeof message, "error: %s", what);
    longjmp(*catcher, 1);
}

NOINLINE static void report(void) {
    errors += (unsigned char)message[7];
}

NOINLINE static struct cell *allocate(char op) {
    heap[heap_used] = (struct cell){.op = op};
    return &heap[heap_used++];
}

NOINLINE static char next_token(void) {
    if (*cursor == '!')
        raise_error("bad token");
    return *cursor++;
}

static struct cell *parse(void) {
    struct cell *cell = allocate(next_token());
    if (cell->op < '0' || cell->op > '9') {
        cell->left = parse();
        cell->right = parse();
    }
    return cell;
}

NOINLINE static unsigned divide(unsigned a, unsigned b) {
    if (b == 0)
        raise_error("division by zero");
    return a / b;
}

static int protect(unsigned (*body)(const struct cell *), const struct cell *cell,
                   unsigned *value) {
    jmp_buf here, *const outer = catcher;
    catcher = &here;
    if (setjmp(here) != 0) {
        catcher = outer;
        report();
        return 0;
    }
    *value = body(cell);
    catcher = outer;
    return 1;
}

static unsigned evaluate(const struct cell *cell) {
    unsigned value;
    if (cell->left == NULL)
        return (unsigned)(cell->op - '0');
    if (cell->op == '?')
        return protect(evaluate, cell->left, &value) ? value : evaluate(cell->right);
    value = evaluate(cell->left);
    return cell->op == '+' ? value + evaluate(cell->right) : divide(value, evaluate(cell->right));
}

static unsigned run_source(const struct cell *unused) {
    (void)unused;
    heap_used = 0;
    cursor = source;
    return evaluate(parse());
}

static char *generate(char *at, int depth) {
    if (depth == 5 || rand() % 4 == 0) {
        *at = rand() % 80 ? (char)('0' + rand() % 10) : '!';
        return at + 1;
    }
    *at = "+++/?"[rand() % 5];
    return generate(generate(at + 1, depth + 1), depth + 1);
}

int main(int argc, char **argv) {
    unsigned total = 0, value;
    srand(5);
    for (int rounds = argc > 1 ? atoi(argv[1]) : 1500; rounds > 0; rounds--) {
        generate(source, 0);
        if (protect(run_source, NULL, &value))
            total += value;
    }
    printf("%u %u\n", total, errors);
}
