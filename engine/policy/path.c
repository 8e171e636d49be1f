#include "engine/policy/path.h"

#include <string.h>

char *path_fold_relative(const char *text, Error **error) {
    g_auto(GStrv) segments = g_strsplit(text, "/", -1);
    if (!*text || *text == '/' || g_strv_contains((const char *const *)segments, "..")) {
        error_set(error, ERROR_INPUT,
                  "'%s' is not a path inside the project's files: write it relative to them, "
                  "without '..'",
                  text);
        return NULL;
    }
    g_autofree char *rooted = g_canonicalize_filename(text, "/");
    return g_strdup(rooted[1] ? rooted + 1 : ".");
}

char *path_fold_absolute(const char *text, Error **error) {
    if (*text == '/')
        return g_canonicalize_filename(text + strspn(text, "/"), "/");
    error_set(error, ERROR_INPUT, "'%s' is not an absolute path", text);
    return NULL;
}
