/* The least that reading JSON can cost: yajl over each file, on one core, with no callbacks.
 * usage: bare_json FILE... */
#include <stdio.h>
#include <yajl/yajl_parse.h>

int main(int argc, char **argv) {
    static unsigned char buffer[128 << 10];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (file == NULL)
            return 1;
        yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
        yajl_status status = yajl_status_ok;
        for (size_t size;
             status == yajl_status_ok && (size = fread(buffer, 1, sizeof buffer, file)) > 0;)
            status = yajl_parse(parser, buffer, size);
        yajl_free(parser);
        fclose(file);
        if (status != yajl_status_ok)
            return 1;
    }
    return 0;
}
