#include "tui/rc.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/embed.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "tui/actions/arguments.h"
#include "tui/input.h"

EMBED_FILE(default_cordonrc, "share/cordonrc");

enum { MAX_FILE_BYTES = 256 * 1024, MAX_FAULTS = 20 };

typedef struct {
    Rc *rc;
    char **words; // after the directive's name
    char *origin;
} Statement;

// The index of `word` in the NULL-terminated `names`, whatever its case; else -1 and an error.
static int choose(const char *word, const char *const *names, const char *what, Error **error) {
    for (int i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(word, names[i]) == 0)
            return i;
    g_autofree char *hint = text_hint(word, names);
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    if (*hint)
        error_set(error, ERROR_INPUT, "unknown %s '%s'%s", what, word, hint);
    else
        error_set(error, ERROR_INPUT, "unknown %s '%s'; choose from %s", what, word, all);
    return -1;
}

static bool read_set(const Statement *statement, Error **error) {
    Rc *rc = statement->rc;
    static const char *const NAMES[] = {"engine", "project", "read-only", "mouse",
                                        "color",  "colour",  NULL};
    const struct {
        char **text;
        bool *flag;
    } targets[] = {{.text = &rc->engine}, {.text = &rc->project}, {.flag = &rc->read_only},
                   {.flag = &rc->mouse},  {.flag = &rc->colour},  {.flag = &rc->colour}};
    int chosen = choose(statement->words[0], NAMES, "setting", error);
    if (chosen < 0)
        return false;
    if (targets[chosen].flag)
        return text_parse_switch(statement->words[1], targets[chosen].flag) ||
               error_set(error, ERROR_INPUT, "%s is on or off, not '%s'", NAMES[chosen],
                         statement->words[1]);
    g_free(*targets[chosen].text);
    *targets[chosen].text = g_strdup(statement->words[1]);
    return true;
}

static bool parse_scope(const char *word, const ViewClass **view, Error **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "all");
    for (const ViewClass *const *class = view_classes; *class; class ++)
        g_strv_builder_add(builder, (*class)->name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    int chosen = choose(word, (const char *const *)names, "view", error);
    *view = chosen > 0 ? view_classes[chosen - 1] : NULL;
    return chosen >= 0;
}

// Serves `unbind` too, which binds a key to no command.
static bool read_bind(const Statement *statement, Error **error) {
    char **words = statement->words;
    Binding binding = {.command = words[2] ? words + 2 : NULL, .origin = statement->origin};
    if (!parse_scope(words[0], &binding.view, error))
        return false;
    if (!key_parse(words[1], &binding.key))
        return error_set(error, ERROR_INPUT,
                         "unknown key '%s'; write one character, or a name such as Enter, PgDn, "
                         "F5, Ctrl-D or Alt-x",
                         words[1]);
    if (input_key_as_read(binding.key) != binding.key) {
        g_autofree char *other = key_name(input_key_as_read(binding.key));
        return error_set(error, ERROR_INPUT, "a terminal sends '%s' as %s", words[1], other);
    }
    keymap_bind(statement->rc->keymap, &binding);
    return true;
}

static bool read_colour(const Statement *statement, Error **error) {
    int part = choose(statement->words[0], part_names, "part", error);
    return part >= 0 && look_parse(statement->words + 1, &statement->rc->looks[part], error);
}

static bool read_engine(const Statement *statement, Error **error) {
    static const char *const OPTIONS[] = {"read-only", NULL};
    char **words = statement->words;
    if (rc_engine(statement->rc, words[0]))
        return error_set(error, ERROR_INPUT, "engine '%s' is named twice", words[0]);
    if (words[2] && choose(words[2], OPTIONS, "option", error) < 0)
        return false;
    g_autofree char *typed = expand_home(words[1]);
    char *address = client_locate(typed, error);
    if (!address)
        return false;
    NamedEngine *engine = g_new(NamedEngine, 1);
    *engine = (NamedEngine){g_strdup(words[0]), address, .read_only = words[2] != NULL};
    g_ptr_array_add(statement->rc->engines, engine);
    return true;
}

static const struct {
    const char *name, *usage;
    guint least, most; // words after the name
    bool (*read)(const Statement *statement, Error **error);
} DIRECTIVES[] = {
    {"set", "NAME VALUE", 2, 2, read_set},
    {"bind", "VIEW KEY COMMAND", 3, G_MAXUINT, read_bind},
    {"unbind", "VIEW KEY", 2, 2, read_bind},
    {"color", "PART COLOUR [BACKGROUND] [ATTRIBUTE...]", 2, G_MAXUINT, read_colour},
    {"colour", "PART COLOUR [BACKGROUND] [ATTRIBUTE...]", 2, G_MAXUINT, read_colour},
    {"engine", "NAME URL [read-only]", 2, 3, read_engine},
};

static bool read_line(Rc *rc, const char *line, char *origin, Error **error) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return error_set(error, ERROR_INPUT,
                         "a quote is left open, or the line ends in a backslash");
    const char *names[G_N_ELEMENTS(DIRECTIVES) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(DIRECTIVES); i++)
        names[i] = DIRECTIVES[i].name;
    int chosen = choose(words[0], names, "directive", error);
    if (chosen < 0)
        return false;
    guint count = g_strv_length(words) - 1;
    if (count < DIRECTIVES[chosen].least || count > DIRECTIVES[chosen].most)
        return error_set(error, ERROR_INPUT, "expected: %s %s", names[chosen],
                         DIRECTIVES[chosen].usage);
    return DIRECTIVES[chosen].read(&(Statement){rc, words + 1, origin}, error);
}

// At any kind of line break, with tabs and no-break spaces made plain.
static GStrv split_lines(const char *text) {
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u00a0", " ", 0);
    g_string_replace(plain, "\t", " ", 0);
    g_string_replace(plain, "\r\n", "\n", 0);
    return g_strsplit_set(plain->str, "\r\n", -1);
}

static bool read_text(Rc *rc, const char *text, const char *file_name, Error **error) {
    g_auto(GStrv) lines = split_lines(text);
    g_autoptr(GString) faults = g_string_new(NULL);
    for (int i = 0, count = 0; lines[i] && count < MAX_FAULTS; i++) {
        const char *line = g_strstrip(lines[i]);
        g_autofree char *origin = g_strdup_printf("%s:%d", file_name, i + 1);
        g_autoptr(Error) fault = NULL;
        if (*line && *line != '#' && !read_line(rc, line, origin, &fault))
            g_string_append_printf(faults, "%s%s: %s", count++ ? "\n" : "", origin, fault->message);
    }
    return faults->len == 0 || error_set(error, ERROR_INPUT, "%s", faults->str);
}

static void engine_free(void *data) {
    NamedEngine *engine = data;
    g_free(engine->name);
    g_free(engine->address);
    g_free(engine);
}

Rc *rc_parse(const char *text, const char *file_name, Error **error) {
    g_autoptr(Rc) rc = g_new0(Rc, 1);
    rc->engines = g_ptr_array_new_with_free_func(engine_free);
    rc->keymap = keymap_new();
    if (!read_text(rc, default_cordonrc, "built-in cordonrc", error) ||
        !read_text(rc, text, file_name, error))
        return NULL;
    const char *no_color = g_getenv("NO_COLOR");
    rc->colour &= !(no_color && *no_color);
    return g_steal_pointer(&rc);
}

Rc *rc_load(Error **error) {
    const char *named = g_getenv("CORDONRC");
    bool is_named = named && *named;
    g_autofree char *path = is_named ? g_strdup(named) : paths_config("cordonrc");
    if (!is_named && access(path, F_OK) != 0 && errno == ENOENT)
        return rc_parse("", path, error);
    g_autofree char *text = file_read_text(path, MAX_FILE_BYTES, error);
    return text ? rc_parse(text, path, error) : NULL;
}

void rc_free(Rc *rc) {
    g_free(rc->engine);
    g_free(rc->project);
    g_ptr_array_unref(rc->engines);
    keymap_free(rc->keymap);
    g_free(rc);
}

const NamedEngine *rc_engine(const Rc *rc, const char *name) {
    for (guint i = 0; i < rc->engines->len; i++) {
        const NamedEngine *engine = g_ptr_array_index(rc->engines, i);
        if (g_ascii_strcasecmp(engine->name, name) == 0)
            return engine;
    }
    return NULL;
}
