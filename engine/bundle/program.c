#include "engine/bundle/program.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/bundle/names.h"
#include "engine/bundle/schema.h"
#include "engine/net/host.h"

enum { HOST_LIMIT = 50000, LIST_LIMIT = 1024, SHEBANG_BYTES = 256, SHEBANG_DEPTH = 4 };

static const char *check_variable(const char *text) {
    return spelled_with(text, ALNUM "_") && !g_ascii_isdigit(text[0])
               ? NULL
               : "must be the name of an environment variable, without a value";
}

static const char *check_secret(const char *text) {
    const char *dot = strrchr(text, '.');
    return dot && dot != text && dot[1] ? NULL : "must be CREDENTIAL.FIELD";
}

static const Field spec_fields[] = {
    {"title", FIELD_TEXT, .check = check_label},
    {"description", FIELD_TEXT},
    {"command", FIELD_TEXT, FIELD_LIST, .required = true, .most = LIST_LIMIT},
    {"hosts", FIELD_TEXT, FIELD_LIST, .most = HOST_LIMIT},
    {"read", FIELD_TEXT, FIELD_LIST, .check = check_label, .most = LIST_LIMIT},
    {"write", FIELD_TEXT, FIELD_LIST, .check = check_label, .most = LIST_LIMIT},
    {"env", FIELD_TEXT, FIELD_LIST, .check = check_variable, .most = LIST_LIMIT},
    {"secrets", FIELD_TEXT, FIELD_MAP, .check = check_secret, .check_key = check_variable,
     .most = LIST_LIMIT},
    {0},
};

static bool check_variables_differ(const json_t *spec, Error **error) {
    g_auto(GStrv) passed = schema_strings(spec, "env");
    for (size_t i = 0; passed[i]; i++)
        if (json_object_get(json_object_get(spec, "secrets"), passed[i]))
            return error_set(error, ERROR_INPUT, "spec.env[%zu]: '%s' is also set by spec.secrets",
                             i, passed[i]);
    return true;
}

static bool check_manifest(const json_t *manifest, Error **error) {
    static const Field identity[] = {
        {"name", FIELD_TEXT, .required = true, .check = check_package_name},
        {"version", FIELD_TEXT, .required = true},
        {0},
    };
    static const Field envelope[] = {{"metadata", FIELD_OBJECT, .members = identity, .open = true},
                                     {"apiVersion"},
                                     {"kind"},
                                     {"spec"},
                                     {0}};
    const json_t *spec = json_object_get(manifest, "spec");
    return schema_check_document(manifest, "cordon/v1", "Program", spec_fields, NULL, error) &&
           schema_check(manifest, envelope, NULL, error) && check_variables_differ(spec, error) &&
           (json_string_length(json_array_get(json_object_get(spec, "command"), 0)) ||
            error_set(error, ERROR_INPUT, "spec.command: must start with the program to run"));
}

static char *absolute_path(const char *path, const char *folder) {
    if (g_str_equal(path, "~") || g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 1, NULL);
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

static json_t *resolve_paths(const json_t *spec, const char *key, const char *folder,
                             Error **error) {
    g_auto(GStrv) written = schema_strings(spec, key);
    g_autoptr(json_t) paths = json_array();
    for (size_t i = 0; written[i]; i++) {
        g_autofree char *path = absolute_path(written[i], folder);
        g_autofree char *real = realpath(path, NULL);
        if (!real) {
            error_set_errno(error, ERROR_INPUT, "spec.%s[%zu]: %s", key, i, path);
            return NULL;
        }
        json_array_append_new(paths, json_of_text(real));
    }
    return g_steal_pointer(&paths);
}

// The last link is kept, since a program may act on the name that it was started by.
static char *find_executable(const char *name, const char *folder, Error **error) {
    g_autofree char *path = strchr(name, '/') ? absolute_path(name, folder) : g_strdup(name);
    g_autofree char *found = g_find_program_in_path(path);
    g_autofree char *parent = found ? g_path_get_dirname(found) : NULL;
    g_autofree char *real_parent = parent ? realpath(parent, NULL) : NULL;
    if (real_parent)
        return g_build_filename(real_parent, strrchr(found, '/'), NULL);
    if (strchr(name, '/'))
        error_set(error, ERROR_INPUT, "%s is not an executable file", path);
    else
        error_set(error, ERROR_INPUT,
                  "'%s' is not on the engine's PATH; give its path, or restart the engine from a "
                  "shell that finds it",
                  name);
    return NULL;
}

// The program that a script's #! line names, looking past env; NULL if there is no such line.
static char *read_shebang(const char *path) {
    char head[SHEBANG_BYTES] = {0};
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || read(fd, head, sizeof head - 1) < 0 || !g_str_has_prefix(head, "#!"))
        return NULL;
    head[strcspn(head, "\r\n")] = '\0';
    g_auto(GStrv) words = g_strsplit_set(head + 2, " \t", -1);
    for (char **word = words; *word; word++)
        if (**word && **word != '-' && !strchr(*word, '=') && !g_str_has_suffix(*word, "/env"))
            return g_strdup(*word);
    return NULL;
}

bool path_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return g_str_has_prefix(path, folder) &&
           (path[length] == '\0' || path[length] == '/' || g_str_equal(folder, "/"));
}

static bool is_system_path(const char *path) {
    static const char *const folders[] = {"/usr", "/bin", "/sbin", "/lib", "/lib64"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (path_is_within(path, folders[i]))
            return true;
    return false;
}

static void add_parts(GHashTable *runtime, const char *prefix, const char *const *parts) {
    for (; *parts; parts++) {
        g_autofree char *part = g_build_filename(prefix, *parts, NULL);
        if (g_file_test(part, G_FILE_TEST_EXISTS) && !g_file_test(part, G_FILE_TEST_IS_SYMLINK))
            names_add(runtime, part);
    }
}

// PREFIX/bin/tool needs PREFIX/lib, and a version manager's shim needs the manager. The prefix
// itself is never shared, as it may be a home folder; nor is ~/.local/share, which holds user data.
static void add_runtime(GHashTable *runtime, const char *executable) {
    static const char *const libraries[] = {"lib", "lib64", "libexec", "pyvenv.cfg", NULL};
    static const char *const data[] = {"share", NULL};
    static const char *const manager[] = {"shims",   "bin",      "libexec",  "lib",
                                          "version", "versions", "installs", "plugins",
                                          "pyenv.d", "rbenv.d",  NULL};
    if (is_system_path(executable))
        return;
    names_add(runtime, executable);
    g_autofree char *folder = g_path_get_dirname(executable);
    g_autofree char *prefix = g_path_get_dirname(folder);
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    if (g_str_has_suffix(folder, "/shims"))
        add_parts(runtime, prefix, manager);
    if (!g_str_has_suffix(folder, "/bin"))
        return;
    add_parts(runtime, prefix, libraries);
    if (!g_str_has_suffix(prefix, "/.local") && g_strcmp0(prefix, home) != 0)
        add_parts(runtime, prefix, data);
}

// Follows links and #! lines to the file that really runs, noting in `runtime` what each needs.
static char *find_interpreter(const char *executable, const char *folder, GHashTable *runtime,
                              int depth, Error **error) {
    g_autofree char *real = realpath(executable, NULL);
    if (!real || depth > SHEBANG_DEPTH) {
        error_set(error, ERROR_INPUT, "%s leads to no program", executable);
        return NULL;
    }
    add_runtime(runtime, executable);
    add_runtime(runtime, real);
    g_autofree char *named = read_shebang(real);
    if (!named)
        return g_steal_pointer(&real);
    g_autofree char *next = find_executable(named, folder, error);
    return next ? find_interpreter(next, folder, runtime, depth + 1, error) : NULL;
}

static json_t *resolve_command(const json_t *spec, const char *folder, Error **error) {
    const char *name = json_text(json_array_get(json_object_get(spec, "command"), 0));
    g_autoptr(GHashTable) runtime = names_new();
    g_autofree char *executable = find_executable(name, folder, error);
    g_autofree char *interpreter =
        executable ? find_interpreter(executable, folder, runtime, 0, error) : NULL;
    if (!interpreter) {
        error_prefix(error, "spec.command[0]");
        return NULL;
    }
    return json_pack("{so so so so}", "folder", json_of_text(folder), "executable",
                     json_of_text(executable), "interpreter", json_of_text(interpreter), "runtime",
                     names_json(runtime));
}

// Unlike a bundle's, a program's hosts are typed by the operator, and are read as a grant is.
static json_t *fold_hosts(const json_t *spec, Error **error) {
    g_auto(GStrv) hosts = schema_strings(spec, "hosts");
    g_autoptr(GHashTable) unique = names_new();
    for (size_t i = 0; hosts[i]; i++) {
        char *pattern = host_pattern_fold(hosts[i], error);
        if (!pattern) {
            error_prefix(error, "spec.hosts[%zu]", i);
            return NULL;
        }
        g_hash_table_add(unique, pattern);
    }
    return names_json(unique);
}

json_t *program_resolve(const json_t *manifest, const char *folder, Error **error) {
    if (!check_manifest(manifest, error))
        return NULL;
    g_autofree char *real_folder = realpath(folder, NULL);
    if (!real_folder) {
        error_set_errno(error, ERROR_INPUT, "%s", folder);
        return NULL;
    }
    g_autoptr(json_t) copy = json_deep_copy(manifest);
    json_t *spec = json_object_get(copy, "spec");
    bool failed =
        json_object_set_new(spec, "hosts", fold_hosts(spec, error)) ||
        json_object_set_new(spec, "read", resolve_paths(spec, "read", real_folder, error)) ||
        json_object_set_new(spec, "write", resolve_paths(spec, "write", real_folder, error)) ||
        json_object_set_new(copy, "resolved", resolve_command(spec, real_folder, error));
    return failed ? NULL : g_steal_pointer(&copy);
}

static void secret_free(void *data) {
    ProgramSecret *secret = data;
    g_free(secret->variable);
    g_free(secret->credential);
    g_free(secret->field);
    g_free(secret);
}

static GPtrArray *read_secrets(json_t *map) {
    GPtrArray *secrets = g_ptr_array_new_with_free_func(secret_free);
    const char *variable;
    json_t *value;
    json_object_foreach (map, variable, value) {
        const char *source = json_text(value);
        const char *dot = strrchr(source, '.');
        ProgramSecret *secret = g_new(ProgramSecret, 1);
        *secret = (ProgramSecret){g_strdup(variable), g_strndup(source, (size_t)(dot - source)),
                                  g_strdup(dot + 1)};
        g_ptr_array_add(secrets, secret);
    }
    return secrets;
}

Program *program_new(const json_t *resolved) {
    const json_t *spec = json_object_get(resolved, "spec");
    const json_t *found = json_object_get(resolved, "resolved");
    Program *program = g_new(Program, 1);
    *program = (Program){
        .command = schema_strings(spec, "command"),
        .interpreter = g_strdup(json_member_or_empty(found, "interpreter")),
        .runtime = schema_strings(found, "runtime"),
        .folder = g_strdup(json_member_or_empty(found, "folder")),
        .read = schema_strings(spec, "read"),
        .write = schema_strings(spec, "write"),
        .env = schema_strings(spec, "env"),
        .secrets = read_secrets(json_object_get(spec, "secrets")),
    };
    g_free(program->command[0]);
    program->command[0] = g_strdup(json_member_or_empty(found, "executable"));
    return program;
}

void program_free(Program *program) {
    if (!program)
        return;
    g_strfreev(program->command);
    g_free(program->interpreter);
    g_strfreev(program->runtime);
    g_free(program->folder);
    g_strfreev(program->read);
    g_strfreev(program->write);
    g_strfreev(program->env);
    g_ptr_array_unref(program->secrets);
    g_free(program);
}
