// A heat simulation whose fast scheme diverges once; it goes on with a safe one and exits there.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

using Rod = std::vector<double>;
static int step, steps;

static double curvature(const Rod &rod, size_t i) {
    return rod[i - 1] - 2 * rod[i] + rod[i + 1];
}

static double checked(double temperature) {
    if (std::fabs(temperature) > 1e4)
        throw std::overflow_error("the temperature diverged");
    return temperature;
}

static void diffuse(Rod &rod, double rate) {
    Rod next(rod);
    for (size_t i = 1; i + 1 < rod.size(); i++)
        next[i] = checked(rod[i] + rate * curvature(rod, i));
    rod.swap(next);
}

static void advance(Rod &rod, int substeps) {
    const double conductivity = 0.3 + 0.5 * step / steps; // rises as the rod ages
    rod[1 + rand() % (rod.size() - 2)] += rand() % 10;
    for (int i = 0; i < substeps; i++)
        diffuse(rod, conductivity / substeps);
}

static void finish(const Rod &rod) {
    for (double temperature : rod)
        printf("%.1f ", temperature);
    printf("\nfinished after %d steps\n", step);
    exit(0);
}

static void simulate(Rod rod, Rod &checkpoint, int substeps) {
    for (;; step++) {
        if (step >= steps)
            finish(rod);
        if (step % 250 == 0)
            checkpoint = rod;
        advance(rod, substeps);
    }
}

static void run_with_fallback(Rod checkpoint) {
    try {
        simulate(checkpoint, checkpoint, 1);
    } catch (const std::overflow_error &error) {
        printf("step %d: %s, resuming from the checkpoint\n", step, error.what());
        step -= step % 250;
    }
    simulate(checkpoint, checkpoint, 2);
}

int main(int argc, char **argv) {
    srand(1822);
    steps = argc > 1 ? atoi(argv[1]) : 3000;
    run_with_fallback(Rod(16, 20.0));
}
