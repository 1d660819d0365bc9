// A request loop with routes, middleware, RAII guards, translated exceptions and error pages.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

struct Request {
    std::string path, user, id;
};
struct HttpError : std::runtime_error {
    int status;
    HttpError(int status, const std::string &why) : runtime_error(why), status(status) {
    }
};
using Handler = std::function<std::string(const Request &)>;
using Table = std::map<int, std::string>;

static std::mutex table_mutex;
static std::vector<std::shared_ptr<Table>> pool{std::make_shared<Table>()};
static std::map<std::string, clock_t> time_spent;

struct Timer {
    std::string name;
    clock_t start = clock();
    ~Timer() {
        time_spent[name] += clock() - start;
    }
};

struct Connection {
    std::shared_ptr<Table> table = pool.back();
    Connection() {
        pool.pop_back();
        if (rand() % 20 == 0)
            table->clear(); // the cache was flushed
    }
    ~Connection() {
        pool.push_back(table);
    }
};

static std::string put_item(const Request &request) {
    std::lock_guard<std::mutex> lock(table_mutex);
    if (request.user != "admin")
        throw HttpError(403, request.user + " may not write");
    return (*Connection().table)[std::stoi(request.id)] = "item " + request.id;
}

static Handler with_errors_translated(Handler next) {
    return [next](const Request &request) {
        Timer timer{request.path};
        try {
            return next(request);
        } catch (const std::logic_error &error) {
            throw HttpError(404, request.path + ": " + error.what());
        }
    };
}

static std::string error_page(const HttpError &error) {
    return "<h1>" + std::to_string(error.status) + "</h1><p>" + error.what() + "</p>";
}

int main(int argc, char **argv) {
    srand(12);
    const std::map<std::string, Handler> routes{
        {"/put", put_item},
        {"/get", [](const Request &r) { return Connection().table->at(std::stoi(r.id)); }},
        {"/hello", [](const Request &r) { return "hello, " + r.user; }}};
    const Handler app = with_errors_translated([&](auto &r) { return routes.at(r.path)(r); });
    const char *paths[] = {"/get", "/get", "/get", "/put", "/put", "/hello", "/hello", "/old"};
    for (int rounds = argc > 1 ? atoi(argv[1]) : 2000; rounds > 0; rounds--) {
        const Request request{paths[rand() % 8], rand() % 6 ? "admin" : "guest",
                              rand() % 20 ? std::to_string(rand() % 4) : "none"};
        try {
            puts(app(request).c_str());
        } catch (const HttpError &error) {
            puts(error_page(error).c_str());
        }
    }
}
