// A spreadsheet whose recursive evaluator raises cell errors and catches them again in IFERROR.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>

enum Op { Number, Ref, Add, Divide, Sqrt, IfError };
struct Formula {
    Op op;
    int value;
    std::unique_ptr<Formula> left, right;
};
struct CellError {
    const char *code;
};

constexpr int cell_count = 12;
static std::unique_ptr<Formula> cells[cell_count];
static std::minstd_rand rng(31);

static std::unique_ptr<Formula> random_formula(int depth) {
    auto formula = std::make_unique<Formula>();
    formula->op = depth ? Op(Add + rng() % 4) : rng() % 6 ? Number : Ref;
    formula->value = rng() % cell_count;
    if (depth)
        formula->left = random_formula(rng() % depth);
    if (depth && formula->op != Sqrt)
        formula->right = random_formula(depth - 1);
    return formula;
}

static double checked_divide(double a, double b) {
    if (b == 0)
        throw CellError{"#DIV/0!"};
    return a / b;
}

static double evaluate(const Formula &f, unsigned visiting) {
    switch (f.op) {
    case Number:
        return f.value - 2;
    case Ref:
        if (visiting >> f.value & 1)
            throw CellError{"#CYCLE!"};
        if (!cells[f.value])
            throw CellError{"#REF!"};
        return evaluate(*cells[f.value], visiting | 1u << f.value);
    case Add:
        return evaluate(*f.left, visiting) + evaluate(*f.right, visiting);
    case Divide: {
        const double numerator = evaluate(*f.left, visiting);
        return checked_divide(numerator, evaluate(*f.right, visiting));
    }
    case Sqrt:
        if (const double x = evaluate(*f.left, visiting); x >= 0)
            return std::sqrt(x);
        throw CellError{"#NUM!"};
    case IfError:
        try {
            return evaluate(*f.left, visiting);
        } catch (const CellError &) {
            return evaluate(*f.right, visiting);
        }
    }
    return 0;
}

static void show_cell(int index) {
    try {
        printf("A%d = %.3f\n", index, evaluate(*cells[index], 1u << index));
    } catch (const CellError &error) {
        printf("A%d = %s\n", index, error.code);
    }
}

int main(int argc, char **argv) {
    for (int edits = argc > 1 ? atoi(argv[1]) : 1500; edits > 0; edits--) {
        const int index = rng() % cell_count;
        cells[index] = random_formula(1 + rng() % 5);
        show_cell(index);
    }
}
