// A package index that sorts release tags; a bad tag throws out of std::sort and is dropped.
#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <vector>

struct Tag {
    char text[16];
    int id;
};
struct BadTag {
    Tag tag;
    int column;
};

static int read_number(const Tag &tag, int &column) {
    if (!isdigit(tag.text[column]))
        throw BadTag{tag, column};
    int value = 0;
    while (isdigit(tag.text[column]))
        value = value * 10 + tag.text[column++] - '0';
    if (tag.text[column] == '.')
        column++;
    return value;
}

static bool is_older(const Tag &a, const Tag &b) {
    for (int part = 0, i = 0, j = 0; part < 3; part++) {
        const int x = read_number(a, i), y = read_number(b, j);
        if (x != y)
            return x < y;
    }
    return false;
}

static std::vector<Tag> sorted(std::vector<Tag> tags) {
    std::sort(tags.begin(), tags.end(), is_older);
    return tags;
}

static void drop_tag(std::vector<Tag> &tags, int id) {
    tags.erase(std::find_if(tags.begin(), tags.end(), [id](auto &tag) { return tag.id == id; }));
}

static void print_latest(std::vector<Tag> tags) {
    while (!tags.empty()) {
        try {
            printf("latest: %s\n", sorted(tags).back().text);
            return;
        } catch (const BadTag &bad) {
            printf("ignoring %s (column %d)\n", bad.tag.text, bad.column);
            drop_tag(tags, bad.tag.id);
        }
    }
}

static std::vector<Tag> fetch_tags() {
    std::vector<Tag> tags(rand() % 12 ? 2 + rand() % 6 : 20);
    int id = 0;
    for (Tag &tag : tags) {
        const int major = rand() % 3, minor = rand() % 6, patch = rand() % 20;
        snprintf(tag.text, sizeof tag.text, "%d.%d.%d", major, minor, patch);
        if (rand() % 12 == 0)
            tag.text[rand() % 3 * 2] = 'x';
        tag.id = id++;
    }
    return tags;
}

int main(int argc, char **argv) {
    srand(263);
    for (int packages = argc > 1 ? atoi(argv[1]) : 2000; packages > 0; packages--)
        print_latest(fetch_tags());
}
