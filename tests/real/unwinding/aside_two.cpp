// A queue of queries that throw from inside standard algorithms and containers.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <numeric>
#include <set>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

using Value = std::variant<int, std::string>;
using Column = std::vector<Value>;

static std::set<int> leased;

struct Lease {
    int id;
    explicit Lease(int table) : id(table) {
        leased.insert(id);
    }
    ~Lease() {
        leased.erase(id);
    }
};

static Column load(int table) {
    Column column;
    for (int i = 0; i < 8 + table; i++)
        column.push_back(rand() % 40 ? Value(rand() % 1000) : Value("null"));
    return column;
}

static int median(int table) {
    const Lease lease(table);
    Column column = load(table);
    std::sort(column.begin(), column.end(),
              [](const Value &a, const Value &b) { return std::get<int>(a) < std::get<int>(b); });
    return std::get<int>(column[column.size() / 2]);
}

static int sum(int table) {
    const Column column = load(table);
    return std::accumulate(column.begin(), column.end(), 0,
                           [](int total, const Value &v) { return total + std::get<int>(v); });
}

static int drop(int) {
    throw std::runtime_error("the database is read-only");
}

int main(int argc, char **argv) {
    const std::unordered_map<std::string, std::function<int(int)>> queries = {
        {"median", median}, {"sum", sum}, {"drop", drop}};
    const char *const names[] = {"median", "median", "median", "sum", "sum", "sum", "drop", "mean"};
    std::deque<std::string> failures;
    long total = 0;
    srand(7);
    for (int rounds = argc > 1 ? atoi(argv[1]) : 700; rounds > 0; rounds--) {
        const std::string name = names[rand() % 8];
        try {
            total += queries.at(name)(rand() % 12);
        } catch (const std::exception &error) {
            failures.push_back(name + ": " + error.what());
        }
    }
    printf("%ld %zu\n", total, failures.size());
}
