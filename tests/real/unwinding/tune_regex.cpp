// Compiles users' patterns, many of them bad; the handler falls back on a literal search.
#include <cstdio>
#include <cstdlib>
#include <regex>
#include <string>

static std::string make_pattern(int depth) {
    static const char *const atoms[] = {"a", "b+", "c?", "ab", "x{2}", "."};
    static const char *const faults[] = {"(", "[a", "x{3,1}", "\\7"};
    std::string pattern;
    for (int i = rand() % 2; i < 2; i++) {
        if (depth < 2 && rand() % 3 == 0)
            pattern += "(" + make_pattern(depth + 1) + "|" + make_pattern(depth + 1) + ")";
        else
            pattern += rand() % 5 ? atoms[rand() % 6] : faults[rand() % 4];
    }
    return pattern;
}

static bool find_literal(const std::string &line, const std::string &pattern) {
    return std::search(line.begin(), line.end(), pattern.begin(), pattern.end()) != line.end();
}

static bool matches(const std::string &line, const std::string &pattern) {
    try {
        return std::regex_search(line, std::regex(pattern));
    } catch (const std::regex_error &) {
        return find_literal(line, pattern);
    }
}

int main(int argc, char **argv) {
    int found = 0;
    srand(2);
    for (int rounds = argc > 1 ? atoi(argv[1]) : 400; rounds > 0; rounds--)
        found += matches("abbcxx", make_pattern(0));
    printf("%d\n", found);
}
