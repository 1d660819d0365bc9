// A loader of nested configuration text, with constructors that fail half-way and nested errors.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

struct Section {
    std::map<std::string, std::string> values;
    std::vector<Section> children;

    explicit Section(std::istream &in) {
        for (std::string word; in >> word && word != "}";) {
            const size_t equals = word.find('=');
            if (word == "{")
                children.emplace_back(in);
            else if (equals == std::string::npos)
                throw std::runtime_error("expected key=value, found " + word);
            else
                values[word.substr(0, equals)] = word.substr(equals + 1);
        }
    }

    int number(const std::string &key) const {
        try {
            return std::stoi(values.at(key));
        } catch (const std::logic_error &) {
            std::throw_with_nested(std::runtime_error("bad setting " + key));
        }
    }
};

struct Backend {
    std::string host;
    int port, timeout;

    explicit Backend(const Section &section)
        : host(section.values.at("host")), port(section.number("port")),
          timeout(section.children.at(0).number("timeout")) {
        if (port > 65535)
            throw std::range_error("port out of range for " + host);
    }
};

struct Service {
    std::string name;
    std::vector<Backend> backends;

    explicit Service(const Section &section) : name(section.values.at("name")) {
        try {
            for (const Section &child : section.children)
                backends.emplace_back(child);
        } catch (const std::exception &) {
            std::throw_with_nested(std::runtime_error("in service " + name));
        }
    }
};

static std::string describe(const std::exception &error) {
    try {
        std::rethrow_if_nested(error);
    } catch (const std::exception &cause) {
        return error.what() + (": " + describe(cause));
    }
    return error.what();
}

static std::string sample_text() {
    std::string text = rand() % 30 ? "name=customer-accounts" : "";
    for (int backends = 1 + rand() % 3; backends > 0; backends--) {
        text += rand() % 25 ? " { host=db.internal.example" : " { host db";
        text += " port=" + (rand() % 15 ? std::to_string(rand() % 68000) : "auto");
        text += rand() % 20 ? (rand() % 20 ? " { timeout=30 } }" : " { retries=2 } }") : " }";
    }
    return text;
}

int main(int argc, char **argv) {
    srand(14);
    for (int rounds = argc > 1 ? atoi(argv[1]) : 1000; rounds > 0; rounds--) {
        std::istringstream in(sample_text());
        try {
            printf("%zu backends\n", Service(Section(in)).backends.size());
        } catch (const std::exception &error) {
            printf("error: %s\n", describe(error).c_str());
        }
    }
}
