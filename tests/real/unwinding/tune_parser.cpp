// A recursive-descent parser and a tree evaluator, which throw from any depth.
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

struct Node {
    char op;
    unsigned value;
    std::unique_ptr<Node> left, right;
};
using Tree = std::unique_ptr<Node>;

struct Parser {
    const char *at;

    [[noreturn]] void fail(const char *wanted) {
        throw std::invalid_argument(std::string("expected ") + wanted + " before " + at);
    }
    bool accept(char c) {
        return *at == c && at++;
    }
    Tree atom() {
        if (accept('(')) {
            Tree inner = sum();
            if (!accept(')'))
                fail("a bracket");
            return inner;
        }
        if (!isalnum(*at))
            fail("a value");
        const char c = *at++;
        return Tree(new Node{isdigit(c) ? '#' : '$', unsigned(c), nullptr, nullptr});
    }
    Tree quotient() {
        Tree tree = atom();
        while (accept('/'))
            tree = Tree(new Node{'/', 0, std::move(tree), atom()});
        return tree;
    }
    Tree sum() {
        Tree tree = quotient();
        while (accept('+'))
            tree = Tree(new Node{'+', 0, std::move(tree), quotient()});
        return tree;
    }
};

static unsigned evaluate(const Node &node, const std::map<unsigned, unsigned> &variables) {
    if (node.op == '#')
        return node.value - '0';
    if (node.op == '$')
        return variables.at(node.value);
    const unsigned left = evaluate(*node.left, variables), right = evaluate(*node.right, variables);
    if (node.op == '/' && right == 0)
        throw std::domain_error("division by zero");
    return node.op == '+' ? left + right : left / right;
}

static std::string make_formula(int depth) {
    if (depth == 4 || rand() % 3 == 0)
        return std::string(1, "123456789123456789xyxyxyz0?"[rand() % 27]);
    std::string formula = "(" + make_formula(depth + 1);
    formula += "+++/"[rand() % 4];
    return formula + make_formula(depth + 1) + ")";
}

int main(int argc, char **argv) {
    const std::map<unsigned, unsigned> variables = {{'x', 3}, {'y', 7}};
    std::map<std::string, int> errors;
    unsigned total = 0;
    srand(4);
    for (int rounds = argc > 1 ? atoi(argv[1]) : 800; rounds > 0; rounds--) {
        const std::string formula = make_formula(0);
        try {
            total += evaluate(*Parser{formula.c_str()}.sum(), variables);
        } catch (const std::logic_error &error) {
            errors[std::string(error.what(), 8)]++;
        }
    }
    printf("%u %zu\n", total, errors.size());
}
