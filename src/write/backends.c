#include "write/backends.h"

static const struct tc_backend *const backends[] = {
    &tc_chrome_backend, &tc_totals_backend, &tc_folded_backend, &tc_tree_backend, &tc_info_backend,
};

const struct tc_backend *tc_backend_at(size_t index) {
    return index < TC_COUNT(backends) ? backends[index] : NULL;
}

const struct tc_backend *tc_backend_find(const char *name) {
    for (size_t i = 0; i < TC_COUNT(backends); i++)
        if (strcmp(backends[i]->name, name) == 0)
            return backends[i];
    return NULL;
}
