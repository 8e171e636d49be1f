#include "engine/net/suffix.h"

#include <libpsl.h>
#include <string.h>

#include "base/file.h"

enum { LIST_BYTES = 16 << 20 };

// The set of domains that have a public suffix beneath them. libpsl cannot list its rules, so they
// are read from the file that it was built from.
static void *read_ancestors(void *unused G_GNUC_UNUSED) {
    GHashTable *ancestors = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *list = file_read_text(psl_builtin_filename(), LIST_BYTES, NULL);
    char *rest = list;
    for (char *rule; (rule = strsep(&rest, "\n"));) {
        if (*rule == '/' || *rule == '!')
            continue;
        for (char *dot = strchr(rule, '.'); dot; dot = strchr(dot + 1, '.'))
            if (!g_hash_table_contains(ancestors, dot + 1))
                g_hash_table_add(ancestors, g_strdup(dot + 1));
    }
    return ancestors;
}

bool suffix_covered_by(const char *pattern) {
    static GOnce ancestors = G_ONCE_INIT;
    if (!g_str_has_prefix(pattern, "*."))
        return false;
    const char *domain = pattern + strlen("*.");
    return psl_is_public_suffix(psl_builtin(), domain) ||
           g_hash_table_contains(g_once(&ancestors, read_ancestors, NULL), domain);
}
