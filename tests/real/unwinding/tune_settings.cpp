// Loads nested settings, wrapping each error in its context and using defaults for optional ones.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

using Settings = std::map<std::string, int>;

static void write_section(std::ostream &out, int depth) {
    for (int i = rand() % 3; i < 4; i++) {
        if (depth < 2 && rand() % 4 == 0) {
            out << "section s" << rand() % 3 << ' ';
            write_section(out, depth + 1);
        } else {
            out << (rand() % 4 ? "set k" : "optional k") << rand() % 6 << ' '
                << (rand() % 14 ? std::to_string(rand() % 105) : "auto") << ' ';
        }
    }
    out << "end ";
}

static std::string read_word(std::istream &in) {
    std::string word;
    in >> word;
    return word;
}

static int read_percent(std::istream &in) {
    const int value = std::stoi(read_word(in));
    if (value > 100)
        throw std::out_of_range("more than 100%");
    return value;
}

static void read_section(std::istream &in, const std::string &path, Settings &settings) {
    for (std::string verb; (verb = read_word(in)) != "end";) {
        const std::string name = path + "." + read_word(in);
        try {
            if (verb == "section")
                read_section(in, name, settings);
            else
                settings[name] = read_percent(in);
        } catch (const std::exception &) {
            if (verb != "optional")
                std::throw_with_nested(std::runtime_error("in " + name));
            settings.emplace(name, 50);
        }
    }
}

static void explain(const std::exception &error, std::vector<std::string> &lines) {
    lines.emplace_back(error.what());
    try {
        std::rethrow_if_nested(error);
    } catch (const std::exception &cause) {
        explain(cause, lines);
    }
}

int main(int argc, char **argv) {
    Settings current;
    std::vector<std::string> lines;
    srand(6);
    for (int rounds = argc > 1 ? atoi(argv[1]) : 700; rounds > 0; rounds--) {
        std::stringstream text;
        write_section(text, 0);
        try {
            Settings fresh;
            read_section(text, "root", fresh);
            current.swap(fresh);
        } catch (const std::exception &error) {
            explain(error, lines);
        }
    }
    printf("%zu %zu\n", current.size(), lines.size());
}
