// A tree-walking interpreter that throws for return, break and errors, which scripts can catch.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <stdexcept>
#include <vector>

struct Scope {
    Scope *parent;
    std::map<char, int> names;
    int find(char name) const {
        return parent && !names.count(name) ? parent->find(name) : names.at(name);
    }
};
struct Node {
    int op = 0;
    std::vector<std::shared_ptr<Node>> kids;
    virtual ~Node() = default;
    virtual int eval(Scope &scope) const = 0;
};
struct Break {};
enum class Return : int {};
struct Atom : Node {
    int eval(Scope &scope) const override {
        return op >= 'a' ? scope.find(op) : op;
    }
};
struct Binary : Node {
    int eval(Scope &scope) const override {
        const int left = kids[0]->eval(scope), right = kids[1]->eval(scope);
        if (op == '%' && right == 0)
            throw std::domain_error("division by zero");
        return op == '%' ? left % right : left - right;
    }
};
struct Jump : Node { // "break if x" or "return y if x"
    int eval(Scope &scope) const override {
        if (!kids[0]->eval(scope))
            return 0;
        op == 'b' ? throw Break{} : throw Return(kids[1]->eval(scope));
    }
};
struct Loop : Node {
    int eval(Scope &scope) const override try {
        for (Scope inner{&scope, {{'i', 0}}}; inner.names['i'] < op; inner.names['i']++)
            for (const auto &statement : kids)
                statement->eval(inner);
        return 0;
    } catch (const Break &) {
        return 0;
    }
};
struct Try : Node {
    int eval(Scope &scope) const override try {
        return kids[0]->eval(scope);
    } catch (const std::logic_error &) {
        return kids[1]->eval(scope);
    }
};
static std::shared_ptr<Node> function;
struct Call : Node {
    int eval(Scope &scope) const override try {
        Scope frame{nullptr, {{'n', kids[0]->eval(scope)}}};
        return function->eval(frame);
    } catch (Return result) {
        return static_cast<int>(result);
    }
};

template <class T, class... Kids> static std::shared_ptr<Node> make(int op, Kids... kids) {
    auto node = std::make_shared<T>();
    node->op = op, node->kids = {kids...};
    return node;
}

int main(int argc, char **argv) {
    srand(13);
    auto n = make<Atom>('n'), i = make<Atom>('i'), one = make<Atom>(1), three = make<Atom>(3);
    auto recurse = make<Call>(0, make<Binary>('-', n, one));
    function = make<Loop>(4, make<Try>(0, make<Binary>('%', three, make<Binary>('-', n, i)), one),
                          make<Jump>('r', make<Binary>('%', n, three), recurse),
                          make<Jump>('b', make<Binary>('%', i, n)));
    auto script = make<Try>(0, make<Call>(0, n), make<Binary>('-', n, three));
    for (int rounds = argc > 1 ? atoi(argv[1]) : 800; rounds > 0; rounds--) {
        Scope globals{nullptr, {{'n', rand() % 12}}};
        printf("%d\n", script->eval(globals));
    }
}
