/* Each situation is a function that main calls, by the name in its argument. */
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define JUMP __attribute__((musttail)) return

enum { STEPS = 300000 }; /* more than a shard, a block or a round of the recorder holds */

volatile int sink;

APART int sleeper(int n) {
    usleep(2000);
    return sink = n;
}

APART int leaf(int n) {
    return sink = n;
}

APART int middle(int n) {
    JUMP sleeper(n + sink);
}

APART int outer(int n) {
    JUMP middle(n + sink);
}

APART void direct(void) {
    for (int i = 0; i < 3; i++)
        sink = outer(i) + leaf(i);
}

__attribute__((xray_never_instrument)) APART int unseen(int n) {
    return sink = n;
}

APART int to_unseen(int n) {
    JUMP unseen(n + sink);
}

APART int to_libc(int n) {
    JUMP close(-1 - n);
}

APART int pointed_at(int n) {
    return sink = n;
}

int (*volatile pointer)(int) = pointed_at;

APART void untraced(void) {
    sink = to_unseen(0) + pointer(0) + to_libc(0) + pointer(0);
}

APART int through_pointer(int n) {
    JUMP pointer(n);
}

APART void indirect(void) {
    sink = through_pointer(0);
    pointer = unseen;
    sink = through_pointer(0) + leaf(0);
}

APART int sometimes(int n) {
    if (sink == n)
        return 7;
    JUMP leaf(n);
}

APART void conditional(void) {
    sink = 1;
    sink = sometimes(2);
    sink = sometimes(2);
    sink = pointer(0);
}

int pong(int n);

APART int ping(int n) {
    sink = n;
    if (n == 0)
        JUMP leaf(n);
    JUMP pong(n - 1);
}

APART int pong(int n) {
    sink = n;
    JUMP ping(n - 1);
}

APART int serve(int n) {
    JUMP ping(n + sink);
}

APART void cycle(void) {
    sink = serve(STEPS);
}

extern int (*volatile operations[3])(int);

APART int dispatch(int n) {
    JUMP operations[n == 0 ? 2 : n % 2](n - 1);
}

APART int add(int n) {
    sink += n;
    JUMP operations[n == 0 ? 2 : n % 2](n - 1);
}

APART int multiply(int n) {
    sink *= 2;
    JUMP dispatch(n);
}

APART int halt(int n) {
    return sink = n;
}

int (*volatile operations[3])(int) = {multiply, add, halt};

APART int run(int n) {
    JUMP operations[0](n - 1);
}

APART void interpreter(void) {
    sink = run(STEPS);
}

int main(int count, char **arguments) {
#define SITUATION(name)                                                                            \
    if (strcmp(arguments[count - 1], #name) == 0)                                                  \
        name();
    SITUATION(direct)
    SITUATION(untraced)
    SITUATION(indirect)
    SITUATION(conditional)
    SITUATION(cycle)
    SITUATION(interpreter)
    return 0;
}
