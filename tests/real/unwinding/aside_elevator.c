// A lift controller whose faults jump back to the top of its endless loop; power-off exits.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

enum fault { DOOR_BLOCKED = 1, OVERLOAD, SENSOR_LOST };
static jmp_buf restart;
static int calls_left, floor_now, load, trips;

static int read_position(void) {
    if (rand() % 70 == 0)
        longjmp(restart, SENSOR_LOST);
    return floor_now;
}

static void drive_motor(int direction) {
    floor_now += direction;
}

static void travel_to(int target) {
    for (int at; (at = read_position()) != target;)
        drive_motor(at < target ? 1 : -1);
}

static int curtain_is_clear(void) {
    return rand() % 5 < 3;
}

static void close_doors(void) {
    if (load > 630)
        longjmp(restart, OVERLOAD);
    for (int attempt = 1; !curtain_is_clear(); attempt++)
        if (attempt == 3)
            longjmp(restart, DOOR_BLOCKED);
}

static void stop_at(int target, int boarding) {
    travel_to(target);
    load = 0;
    while (boarding-- > 0)
        load += 50 + rand() % 60;
    close_doors();
}

static void power_off(void) {
    printf("%d trips completed, parked at floor %d\n", trips, floor_now);
    exit(0);
}

static int wait_for_call(void) {
    if (calls_left-- <= 0)
        power_off();
    return rand() % 12;
}

static void serve_call(void) {
    const int pickup = wait_for_call();
    stop_at(pickup, 1 + rand() % 8);
    stop_at(rand() % 12, 0);
    trips++;
}

static void log_fault(const char *what) {
    printf("floor %d: %s\n", floor_now, what);
}

static void control_loop(void) {
    switch (setjmp(restart)) {
    case DOOR_BLOCKED:
        log_fault("door blocked");
        break;
    case OVERLOAD:
        log_fault("overloaded");
        break;
    case SENSOR_LOST:
        log_fault("position lost, homing");
        travel_to(0); // may fault again
        break;
    }
    for (;;)
        serve_call();
}

int main(int argc, char **argv) {
    srand(1853);
    calls_left = argc > 1 ? atoi(argv[1]) : 3000;
    control_loop();
}
