// Transactions that roll back in destructors, with rethrows, retries and a function that only
// throws.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

static std::map<int, long> balances;
static std::vector<std::string> journal;

[[noreturn, gnu::noinline]] static void refuse(const char *why, int account) {
    throw std::runtime_error(why + std::to_string(account));
}

[[gnu::noinline]] static void note(const std::string &line) {
    if (journal.size() == 32)
        journal.clear();
    journal.push_back(line);
}

struct Transaction {
    std::vector<std::pair<int, long>> undo;

    [[gnu::noinline]] void change(int account, long amount) {
        long &balance = balances.at(account);
        if (balance + amount < 0)
            refuse("insufficient funds in ", account);
        undo.emplace_back(account, balance);
        balance += amount;
    }

    [[gnu::noinline]] ~Transaction() {
        for (; !undo.empty(); undo.pop_back())
            balances[undo.back().first] = undo.back().second;
    }
};

[[gnu::noinline]] static void transfer(Transaction &transaction, const std::string &amount) {
    const int value = std::stoi(amount);
    transaction.change(rand() % 41, -value);
    transaction.change(rand() % 41, value);
}

[[gnu::noinline]] static void run_batch() {
    Transaction transaction;
    try {
        for (int i = rand() % 4; i < 4; i++)
            transfer(transaction, rand() % 25 ? std::to_string(rand() % 50) : "n/a");
        transaction.undo.clear();
    } catch (const std::runtime_error &error) {
        note(error.what());
        throw;
    }
}

[[gnu::noinline]] static bool run_with_retries() {
    for (int attempt = 0;; attempt++) {
        try {
            run_batch();
            return true;
        } catch (const std::runtime_error &) {
            if (attempt == 1)
                throw;
        }
    }
}

int main(int argc, char **argv) {
    int done = 0;
    srand(3);
    for (int account = 0; account < 40; account++)
        balances[account] = 100;
    for (int rounds = argc > 1 ? atoi(argv[1]) : 1800; rounds > 0; rounds--) {
        try {
            done += run_with_retries();
        } catch (const std::exception &error) {
            note(std::string("failed: ") + error.what());
        }
    }
    printf("%d\n", done);
}
