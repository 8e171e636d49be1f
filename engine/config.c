#include "engine/config.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/settings.h"
#include "base/text.h"

#define CONFIG_FILE "cordond.conf"
enum { LARGEST_CONFIG = 4 << 20 };

typedef enum {
    SETTING_SWITCH,
    SETTING_TEXT,
    SETTING_PATH,
    SETTING_LIST,
    SETTING_COUNT
} SettingType;

typedef struct {
    const char *name;
    SettingType type;
    size_t offset;
    const char *argument;
    const char *help;
} Setting;

#define SETTING(name, type, member, argument, help) \
    {name, SETTING_##type, offsetof(Config, member), argument, help},
static const Setting settings[] = {ENGINE_SETTINGS(SETTING)};

void config_init(Config *config) {
    *config = (Config){.resolve = g_ptr_array_new_with_free_func(g_free)};
}

void config_clear(Config *config) {
    g_clear_pointer(&config->resolve, g_ptr_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (settings[i].type == SETTING_TEXT || settings[i].type == SETTING_PATH)
            g_clear_pointer((char **)G_STRUCT_MEMBER_P(config, settings[i].offset), g_free);
}

static const Setting *setting_named(const char *name, Error **error) {
    const char *names[G_N_ELEMENTS(settings) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        names[i] = settings[i].name;
        if (g_ascii_strcasecmp(name, names[i]) == 0)
            return &settings[i];
    }
    g_autofree char *hint = text_hint(name, names);
    error_set(error, ERROR_INPUT, "unknown setting '%s'%s", name, hint);
    return NULL;
}

// Later entries win, so one that is given again moves to the end.
static void put_last(GPtrArray *list, const char *value) {
    guint index;
    if (g_ptr_array_find_with_equal_func(list, value, g_str_equal, &index))
        g_ptr_array_remove_index(list, index);
    g_ptr_array_add(list, g_strdup(value));
}

// Relative paths start from `folder`, or from the working directory where that is NULL.
static bool assign(Config *config, const Setting *setting, const char *value, const char *folder,
                   Error **error) {
    void *field = G_STRUCT_MEMBER_P(config, setting->offset);
    if (!*value)
        return error_set(error, ERROR_INPUT, "%s needs a value: %s", setting->name,
                         setting->type == SETTING_SWITCH ? "on or off" : setting->argument);
    if (strpbrk(value, "\r\n"))
        return error_set(error, ERROR_INPUT, "%s: the value holds a line break", setting->name);
    switch (setting->type) {
    case SETTING_SWITCH:
        return text_parse_switch(value, field) ||
               error_set(error, ERROR_INPUT, "%s: '%s' is neither on nor off", setting->name,
                         value);
    case SETTING_COUNT:
        return g_ascii_string_to_signed(value, 10, 1000, INT64_MAX, field, NULL) ||
               error_set(error, ERROR_INPUT, "%s: '%s' is not a whole number of 1000 or more",
                         setting->name, value);
    case SETTING_LIST:
        put_last(*(GPtrArray **)field, value);
        return true;
    case SETTING_TEXT:
    case SETTING_PATH:
        g_free(*(char **)field);
        *(char **)field = setting->type == SETTING_PATH ? g_canonicalize_filename(value, folder)
                                                        : g_strdup(value);
        return true;
    }
    return false;
}

static GStrv read_lines(const char *path, Error **error) {
    g_autofree char *text =
        access(path, F_OK) == 0 ? file_read_text(path, LARGEST_CONFIG, error) : g_strdup("");
    GStrv lines = text ? g_regex_split_simple("\r\n?|\n", g_strchomp(text), 0, 0) : NULL;
    for (GStrv line = lines; line && *line; line++)
        g_strstrip(*line);
    return lines;
}

static bool is_comment(const char *line) {
    return !*line || *line == '#';
}

static bool load_line(Config *config, const char *line, const char *folder, Error **error) {
    size_t length = strcspn(line, "= \t");
    g_autofree char *name = g_strndup(line, length);
    const Setting *setting = setting_named(name, error);
    const char *value = line + length + strspn(line + length, "= \t");
    return setting && assign(config, setting, value, folder, error);
}

bool config_load(Config *config, Error **error) {
    g_autofree char *folder = paths_config(NULL);
    g_autofree char *path = paths_config(CONFIG_FILE);
    g_auto(GStrv) lines = read_lines(path, error);
    for (int i = 0; lines && lines[i]; i++)
        if (!is_comment(lines[i]) && !load_line(config, lines[i], folder, error))
            return error_prefix(error, "%s:%d", path, i + 1);
    return lines != NULL;
}

bool config_take_flag(Config *config, char *const *argv, int *index, Error **error) {
    const char *flag = argv[(*index)++];
    if (!g_str_has_prefix(flag, "--"))
        return error_set(error, ERROR_INPUT, "'%s' is not a flag; see cordond --help", flag);
    g_auto(GStrv) parts = g_strsplit(flag + 2, "=", 2);
    const Setting *setting = setting_named(parts[0] ? parts[0] : "", error);
    if (!setting)
        return false;
    const char *value = parts[1];
    if (!value && setting->type == SETTING_SWITCH)
        value = "on";
    else if (!value)
        value = argv[*index] ? argv[(*index)++] : "";
    return assign(config, setting, value, NULL, error);
}

// Empty where the setting is at its default.
static GStrv values_of(const Config *config, const Setting *setting) {
    const void *field = (const char *)config + setting->offset;
    GPtrArray *values = g_ptr_array_new();
    switch (setting->type) {
    case SETTING_SWITCH:
        if (*(const bool *)field)
            g_ptr_array_add(values, g_strdup("on"));
        break;
    case SETTING_COUNT:
        if (*(const int64_t *)field)
            g_ptr_array_add(values, g_strdup_printf("%" PRId64, *(const int64_t *)field));
        break;
    case SETTING_LIST:
        for (guint i = 0; i < (*(GPtrArray *const *)field)->len; i++)
            g_ptr_array_add(values, g_strdup((*(GPtrArray *const *)field)->pdata[i]));
        break;
    case SETTING_TEXT:
    case SETTING_PATH:
        if (*(char *const *)field)
            g_ptr_array_add(values, g_strdup(*(char *const *)field));
        break;
    }
    g_ptr_array_add(values, NULL);
    return (GStrv)g_ptr_array_free(values, FALSE);
}

static char *as_line(const Setting *setting, const char *value) {
    return g_strdup_printf("%s = %s\n", setting->name, value);
}

static char *as_flag(const Setting *setting, const char *value) {
    g_autofree char *word = setting->type == SETTING_SWITCH ? NULL : text_shell_word(value);
    return g_strconcat("--", setting->name, word ? " " : NULL, word, NULL);
}

static GStrv spell_settings(const Config *config, char *(*spell)(const Setting *, const char *)) {
    GPtrArray *spelled = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_auto(GStrv) values = values_of(config, &settings[i]);
        for (GStrv value = values; *value; value++)
            g_ptr_array_add(spelled, spell(&settings[i], *value));
    }
    g_ptr_array_add(spelled, NULL);
    return (GStrv)g_ptr_array_free(spelled, FALSE);
}

GStrv config_flags(const Config *config) {
    return spell_settings(config, as_flag);
}

// The flag that says what a line of the file does, or NULL for a default. A bad line stays itself.
static char *flag_for_line(const char *line) {
    g_autofree char *folder = paths_config(NULL);
    g_auto(Config) alone;
    config_init(&alone);
    if (!load_line(&alone, line, folder, NULL))
        return g_strdup(line);
    g_auto(GStrv) flags = config_flags(&alone);
    return g_strdup(flags[0]);
}

GStrv config_save(const Config *config, Error **error) {
    g_autofree char *path = paths_config(CONFIG_FILE);
    g_auto(GStrv) old_lines = read_lines(path, error);
    if (!old_lines)
        return NULL;
    g_auto(GStrv) flags = config_flags(config);
    g_autoptr(GStrvBuilder) dropped = g_strv_builder_new();
    g_autoptr(GString) out = g_string_new(NULL);
    for (GStrv line = old_lines; *line; line++) {
        g_autofree char *flag = is_comment(*line) ? NULL : flag_for_line(*line);
        if (flag && g_strv_contains((const char *const *)flags, flag))
            continue;
        g_string_append_printf(out, "%s%s\n", is_comment(*line) ? "" : "# ", *line);
        if (flag)
            g_strv_builder_add(dropped, flag);
    }
    g_auto(GStrv) new_lines = spell_settings(config, as_line);
    for (GStrv line = new_lines; *line; line++)
        g_string_append(out, *line);
    return file_write_private(path, out->str, out->len, error) ? g_strv_builder_end(dropped) : NULL;
}

void config_print_flags(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *flag = g_strjoin(" ", settings[i].name, settings[i].argument, NULL);
        printf("  --%-23s %s\n", flag, settings[i].help);
    }
}
