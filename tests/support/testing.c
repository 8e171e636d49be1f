#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line) {
    if (text && (strstr(text, part) != NULL) == wanted)
        return;
    fprintf(stderr, "expected %s'%s' in:\n%s\n", wanted ? "" : "no ", part, text ? text : "(null)");
    _fail(file, line);
}

static bool json_covers(const json_t *actual, json_t *expected) {
    if (json_is_object(expected) && json_is_object(actual)) {
        const char *key;
        json_t *member;
        json_object_foreach (expected, key, member)
            if (!json_covers(json_object_get(actual, key), member))
                return false;
        return true;
    }
    if (json_is_array(expected) && json_is_array(actual)) {
        for (size_t i = 0; i < json_array_size(expected); i++)
            if (!json_covers(json_array_get(actual, i), json_array_get(expected, i)))
                return false;
        return json_array_size(actual) == json_array_size(expected);
    }
    return json_equal(actual, expected);
}

void check_json(const json_t *actual, const char *expected, const char *file, int line) {
    g_autoptr(json_t) wanted = json_make("%s", expected);
    if (json_covers(actual, wanted))
        return;
    g_autofree char *shown = json_format(actual);
    fprintf(stderr, "expected: %s\n  actual: %s\n", expected, actual ? shown : "(nothing)");
    _fail(file, line);
}

json_t *json_make(const char *format, ...) {
    g_autofree char *text = NULL;
    FORMAT_QUOTED(text, format);
    g_autoptr(Error) error = NULL;
    json_t *value = json_parse(text, strlen(text), "the test's JSON", &error);
    if (!value)
        fail_msg("%s\n%s", error->message, text);
    return value;
}

json_t *json_find(const json_t *array, const char *key, const char *text) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (g_strcmp0(json_member_text(json_array_get(array, i), key), text) == 0)
            return json_array_get(array, i);
    return NULL;
}

static GPtrArray *scratch_folders;
static pid_t scratch_owner;

static void remove_scratch_folders(void) {
    for (guint i = 0; getpid() == scratch_owner && i < scratch_folders->len; i++)
        folder_remove(scratch_folders->pdata[i]);
}

const char *scratch_folder(void) {
    if (!scratch_folders) {
        scratch_folders = g_ptr_array_new();
        scratch_owner = getpid();
        atexit(remove_scratch_folders);
    }
    char *path = g_dir_make_tmp("cordon-test-XXXXXX", NULL);
    assert_non_null(path);
    g_ptr_array_add(scratch_folders, path);
    return path;
}

char *write_file(const char *folder, const char *name, const char *text) {
    char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    assert_true(folder_make_private(parent, NULL));
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

// Test programs are in BUILD/tests/KIND/.
bool folder_holds(const char *folder, const char *text) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    assert_non_null(entries);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL), *bytes = NULL;
        gsize size = 0;
        if (g_file_get_contents(path, &bytes, &size, NULL) &&
            memmem(bytes, size, text, strlen(text)))
            return true;
    }
    return false;
}

char *built_program(const char *name) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *relative = g_build_filename("../../..", name, NULL);
    return g_canonicalize_filename(relative, self);
}

char *source_file(const char *name) {
    g_autofree char *makefile = built_program("../Makefile");
    g_autofree char *root = built_program(access(makefile, F_OK) == 0 ? ".." : "../..");
    return g_canonicalize_filename(name, root);
}

char *public_data(const char *name) {
    char *folder = source_file("../shared/data");
    char *path = access(folder, F_OK) == 0 ? g_build_filename(folder, name, NULL) : NULL;
    g_free(folder);
    if (!path) {
        print_message("notice: the public test data is absent, so its tests are skipped\n");
        skip();
    }
    return path;
}
