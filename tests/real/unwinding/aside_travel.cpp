// A travel agency that books trips with virtual suppliers, undoes partial bookings, and exits.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <vector>

struct SoldOut : std::runtime_error {
    using runtime_error::runtime_error;
};
struct CardDeclined {
    int amount;
};
using Charge = std::function<void(int)>;

struct Rollback {
    std::function<void()> undo;
    ~Rollback() {
        if (undo)
            undo();
    }
};

struct Supplier {
    int booked = 0;
    virtual ~Supplier() = default;
    virtual int quote(int people) const = 0;
    void reserve(int people, const Charge &charge) {
        charge(quote(people));
        booked += people;
    }
};

struct Airline : Supplier {
    int quote(int people) const override {
        if (rand() % 30 < people)
            throw SoldOut("no seats left");
        return people * (80 + rand() % 200);
    }
};

struct Hotel : Supplier {
    static int find_room() {
        if (rand() % 16 == 0)
            throw SoldOut("no rooms left");
        return 60 + rand() % 90;
    }
    int quote(int people) const override {
        int price = 0;
        for (; people > 0; people -= 2)
            price += find_room();
        return price;
    }
};

static void book_trip(const std::vector<Supplier *> &legs, int people, const Charge &charge) {
    std::vector<Supplier *> held;
    Rollback rollback{[&] {
        for (Supplier *supplier : held)
            supplier->booked -= people;
    }};
    for (Supplier *supplier : legs) {
        supplier->reserve(people, charge);
        held.push_back(supplier);
    }
    rollback.undo = nullptr;
}

static void serve_customer(const std::vector<Supplier *> &legs) {
    int credit = 600 + rand() % 2000;
    try {
        book_trip(legs, 1 + rand() % 4, [&credit](int amount) {
            if (amount > credit)
                throw CardDeclined{amount};
            credit -= amount;
        });
    } catch (const CardDeclined &declined) {
        printf("card declined for %d\n", declined.amount);
    }
}

int main(int argc, char **argv) {
    srand(58);
    const int customers = argc > 1 ? atoi(argv[1]) : 2500;
    Airline outbound, inbound;
    Hotel hotel;
    for (int served = 0;; served++) {
        if (served >= customers) {
            printf("closing with %d guests booked\n", hotel.booked);
            exit(0);
        }
        try {
            serve_customer({&outbound, &hotel, &inbound});
        } catch (const SoldOut &error) {
            printf("sorry, %s\n", error.what());
        }
    }
}
