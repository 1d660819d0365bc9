// Throws through a recursive CBOR parser, the text parser and a recursive validator.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>

using nlohmann::json;

static json make_item(int depth) {
    json item;
    item["sku"] = "S" + std::to_string(rand() % 50);
    item["price"] = rand() % 9 ? json(rand() % 100) : json("free");
    if (depth < 3 && rand() % 3)
        item["part"] = make_item(depth + 1);
    return item;
}

static int price(const json &item) {
    const int parts = item.contains("part") ? price(item.at("part")) : 0;
    return parts + item.at("price").get<int>();
}

static json over_text(const json &item) {
    std::string text = item.dump();
    if (rand() % 3 == 0)
        text[rand() % text.size()] = '}';
    return json::parse(text);
}

static json over_cbor(const json &item) {
    auto bytes = json::to_cbor(item);
    if (rand() % 2)
        bytes.resize(rand() % bytes.size());
    return json::from_cbor(bytes);
}

int main(int argc, char **argv) {
    std::map<std::string, int> sales, errors;
    srand(1);
    for (int rounds = argc > 1 ? atoi(argv[1]) : 240; rounds > 0; rounds--) {
        try {
            const json item = rand() % 2 ? over_text(make_item(0)) : over_cbor(make_item(0));
            sales[item.at("sku").get<std::string>()] += price(item);
        } catch (const json::exception &error) {
            errors[std::to_string(error.id)]++;
        }
    }
    printf("%zu %zu\n", sales.size(), errors.size());
}
