// A payroll import that wraps errors in context, stores them, and explains them after each batch.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

struct Timesheet {
    int employee;
    std::string hours, rate;
};
static long total_paid, rejected;

static int parse_field(const char *name, const std::string &text, int limit) {
    try {
        const int value = std::stoi(text);
        if (value > limit)
            throw std::range_error(text + " is over the limit");
        return value;
    } catch (...) {
        std::throw_with_nested(std::runtime_error(std::string("field ") + name));
    }
}

static int gross_pay(const Timesheet &sheet) {
    const int hours = parse_field("hours", sheet.hours, 60);
    const int rate = parse_field("rate", sheet.rate, 90);
    if (rate < 12)
        throw std::domain_error("below the minimum wage");
    return hours * rate + (hours > 40 ? (hours - 40) * rate / 2 : 0);
}

static void post_to_ledger(const Timesheet &sheet) {
    try {
        total_paid += gross_pay(sheet);
    } catch (...) {
        rejected++;
        throw;
    }
}

static void pay_employee(const Timesheet &sheet) {
    try {
        post_to_ledger(sheet);
    } catch (const std::exception &) {
        std::throw_with_nested(std::runtime_error("employee " + std::to_string(sheet.employee)));
    }
}

static void explain(const std::exception &error, int indent) {
    printf("%*s%s\n", indent, "", error.what());
    try {
        std::rethrow_if_nested(error);
    } catch (const std::exception &cause) {
        explain(cause, indent + 2);
    }
}

static std::vector<std::exception_ptr> import_batch(int first, int last) {
    std::vector<std::exception_ptr> errors;
    for (int id = first; id < last; id++) {
        const Timesheet sheet{id, rand() % 14 ? std::to_string(20 + rand() % 45) : "sick",
                              std::to_string(8 + rand() % 86)};
        try {
            pay_employee(sheet);
        } catch (...) {
            errors.push_back(std::current_exception());
        }
    }
    return errors;
}

int main(int argc, char **argv) {
    srand(1040);
    const int count = argc > 1 ? atoi(argv[1]) : 2000;
    for (int first = 0; first < count; first += 16)
        for (const auto &error : import_batch(first, first + 16 < count ? first + 16 : count)) {
            try {
                std::rethrow_exception(error);
            } catch (const std::exception &e) {
                explain(e, 0);
            }
        }
    printf("paid %ld, rejected %ld\n", total_paid, rejected);
}
