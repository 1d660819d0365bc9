// A thumbnailer over a run-length image library that reports damage through an error callback.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct decoder {
    const unsigned char *next, *end;
    unsigned char *pixels;
    int width, height;
    void (*on_error)(struct decoder *, const char *); // must not return
    void *client;
};

static int rle_byte(struct decoder *d) {
    if (d->next == d->end)
        d->on_error(d, "file is truncated");
    return *d->next++;
}

static void rle_read_header(struct decoder *d) {
    if (rle_byte(d) != 'R')
        d->on_error(d, "not an RLE image");
    d->width = rle_byte(d);
    d->height = rle_byte(d);
    if (d->width < 1 || d->width > 32 || d->height < 1 || d->height > 32)
        d->on_error(d, "unsupported size");
}

static void rle_read_row(struct decoder *d, unsigned char *row) {
    for (int x = 0, run; x < d->width; x += run) {
        run = rle_byte(d);
        if (run == 0 || run > d->width - x)
            d->on_error(d, "run leaves the row");
        memset(row + x, rle_byte(d), run);
    }
}

static void rle_read_image(struct decoder *d) {
    rle_read_header(d);
    if (!(d->pixels = malloc(d->width * d->height)))
        d->on_error(d, "out of memory");
    for (int y = 0; y < d->height; y++)
        rle_read_row(d, d->pixels + y * d->width);
}

static void skip_file(struct decoder *d, const char *why) {
    printf("skipped: %s\n", why);
    longjmp(*(jmp_buf *)d->client, 1);
}

static void print_thumbnail(const struct decoder *d) {
    for (int i = 0; i < d->width * d->height; i += 4)
        putchar(" .:-=+*#"[d->pixels[i] / 32]);
    putchar('\n');
}

static void convert(const unsigned char *file, int size) {
    jmp_buf recover;
    struct decoder *d = malloc(sizeof *d);
    if (!d)
        return;
    *d = (struct decoder){file, file + size, NULL, 0, 0, skip_file, &recover};
    if (setjmp(recover) == 0) {
        rle_read_image(d);
        print_thumbnail(d);
    }
    free(d->pixels);
    free(d);
}

static int download(unsigned char *file) {
    int size = 0;
    file[size++] = 'R';
    file[size++] = 4 + rand() % 12;
    file[size++] = 2 + rand() % 6;
    for (int y = 0; y < file[2]; y++)
        for (int left = file[1]; left > 0; size += 2) {
            left -= file[size] = 1 + rand() % left;
            file[size + 1] = rand() % 256;
        }
    if (rand() % 3 == 0)
        file[rand() % size] ^= 0x50;
    return rand() % 8 ? size : size / 2;
}

int main(int argc, char **argv) {
    unsigned char file[256];
    srand(404);
    for (int files = argc > 1 ? atoi(argv[1]) : 3000; files > 0; files--)
        convert(file, download(file));
    return 0;
}
