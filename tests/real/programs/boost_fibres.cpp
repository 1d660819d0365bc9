// Two fibres of Boost.Context that take turns.
#include "common.h"

#include <boost/context/fiber.hpp>

using boost::context::fiber;

extern "C" {
CALLED void step(fiber &scheduler) {
    leaf();
    scheduler = std::move(scheduler).resume();
    leaf();
}

CALLED void task(fiber &scheduler) {
    for (int i = 0; i < 100; i++)
        step(scheduler);
}
}

int main() {
    const auto run = [](fiber &&scheduler) {
        task(scheduler);
        return std::move(scheduler);
    };
    fiber first(run);
    fiber second(run);
    while (first) {
        first = std::move(first).resume();
        second = std::move(second).resume();
    }
}
