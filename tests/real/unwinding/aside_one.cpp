// A timetable planner that books rooms and teachers, and keeps a waiting list when they clash.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <list>
#include <set>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

struct Clash : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Lesson {
    std::string teacher;
    int pupils, hour, length;
};

struct Hold {
    std::set<int> &calendar;
    int hour;
    Hold(std::set<int> &calendar, int hour) : calendar(calendar), hour(hour) {
        if (hour >= 17)
            throw std::out_of_range("after closing time");
        if (!calendar.insert(hour).second)
            throw Clash("busy at " + std::to_string(hour));
    }
    Hold(const Hold &) = delete;
    ~Hold() {
        calendar.erase(hour);
    }
};

class Day {
    std::unordered_map<std::string, std::set<int>> calendars;
    std::list<Hold> confirmed;

    std::string room_for(int pupils) const {
        static const std::vector<int> seats{12, 20, 28, 36};
        auto fit = std::lower_bound(seats.begin(), seats.end(), pupils);
        return "room " + std::to_string(seats.at(fit - seats.begin()));
    }

    void reserve(std::list<Hold> &holds, const std::string &name, const Lesson &lesson) {
        for (int i = 0; i < lesson.length; i++)
            holds.emplace_back(calendars[name], lesson.hour + i);
    }

  public:
    void book(const Lesson &lesson) {
        std::list<Hold> holds;
        reserve(holds, lesson.teacher, lesson);
        reserve(holds, room_for(lesson.pupils), lesson);
        confirmed.splice(confirmed.end(), holds);
    }
};

static int plan(std::deque<Lesson> waiting, std::unordered_map<std::string, int> &reasons) {
    Day day;
    int booked = 0;
    for (; !waiting.empty(); waiting.pop_front()) {
        Lesson &lesson = waiting.front();
        try {
            day.book(lesson);
            booked++;
        } catch (const Clash &clash) {
            reasons[clash.what()]++;
            waiting.push_back({lesson.teacher, lesson.pupils, lesson.hour + 2, lesson.length});
        } catch (const std::out_of_range &) {
            printf("dropped %s's class of %d\n", lesson.teacher.c_str(), lesson.pupils);
        }
    }
    return booked;
}

int main(int argc, char **argv) {
    const char *teachers[] = {"Abara", "Brandt", "Chen", "Duarte", "Eklund"};
    std::unordered_map<std::string, int> reasons;
    srand(11);
    for (int rounds = argc > 1 ? atoi(argv[1]) : 70; rounds > 0; rounds--) {
        std::deque<Lesson> requests;
        for (int i = 0; i < 14; i++)
            requests.push_back({teachers[rand() % 5], 6 + rand() % 34, 8 + rand() % 8, 1 + i % 2});
        printf("%d booked\n", plan(std::move(requests), reasons));
    }
    printf("%zu kinds of clash\n", reasons.size());
}
