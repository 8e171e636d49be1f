#include "engine/config.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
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

static const Setting settings[] = {
    {"allow-private-net", SETTING_SWITCH, offsetof(Config, allow_private_net), "",
     "let rules of one address and port reach private networks"},
    {"resolve", SETTING_LIST, offsetof(Config, resolve), "HOST=ADDR:PORT",
     "connect to ADDR:PORT for HOST; may be repeated"},
    {"ca-file", SETTING_PATH, offsetof(Config, ca_file), "FILE",
     "trust these certificates for outbound TLS"},
    {"platform-patch", SETTING_PATH, offsetof(Config, platform_patch), "FILE",
     "a sandbox patch beneath every project's own"},
    {"zebflow", SETTING_PATH, offsetof(Config, zebflow), "DATA_DIR",
     "also show a Zebflow instance, read-only"},
    {"listen", SETTING_TEXT, offsetof(Config, listen), "HOST:PORT",
     "also serve paired consoles, over TLS 1.3"},
    {"keep-refusals", SETTING_COUNT, offsetof(Config, keep_refusals), "COUNT",
     "prune the oldest refusals beyond this many"},
};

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
        g_ptr_array_add(*(GPtrArray **)field, g_strdup(value));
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

static void append_setting(GString *out, const Config *config, const Setting *setting) {
    const void *field = (const char *)config + setting->offset;
    switch (setting->type) {
    case SETTING_SWITCH:
        if (*(const bool *)field)
            g_string_append_printf(out, "%s = on\n", setting->name);
        break;
    case SETTING_COUNT:
        if (*(const int64_t *)field)
            g_string_append_printf(out, "%s = %" PRId64 "\n", setting->name,
                                   *(const int64_t *)field);
        break;
    case SETTING_LIST:
        for (guint i = 0; i < (*(GPtrArray *const *)field)->len; i++)
            g_string_append_printf(out, "%s = %s\n", setting->name,
                                   (char *)(*(GPtrArray *const *)field)->pdata[i]);
        break;
    case SETTING_TEXT:
    case SETTING_PATH:
        if (*(char *const *)field)
            g_string_append_printf(out, "%s = %s\n", setting->name, *(char *const *)field);
        break;
    }
}

static char *format_settings(const Config *config) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        append_setting(text, config, &settings[i]);
    return g_string_free(text, FALSE);
}

// Whether a line of the file, however it is spelled, says what one of `lines` does.
static bool still_holds(const char *line, GStrv lines) {
    g_autofree char *folder = paths_config(NULL);
    g_auto(Config) alone;
    config_init(&alone);
    if (!load_line(&alone, line, folder, NULL))
        return false;
    g_autofree char *plain = g_strchomp(format_settings(&alone));
    return *plain && g_strv_contains((const char *const *)lines, plain);
}

bool config_save(const Config *config, Error **error) {
    g_autofree char *path = paths_config(CONFIG_FILE);
    g_auto(GStrv) old_lines = read_lines(path, error);
    if (!old_lines)
        return false;
    g_autofree char *wanted = format_settings(config);
    g_auto(GStrv) new_lines = g_strsplit(wanted, "\n", -1);

    g_autoptr(GString) out = g_string_new(NULL);
    for (GStrv line = old_lines; *line; line++) {
        if (is_comment(*line)) {
            g_string_append_printf(out, "%s\n", *line);
        } else if (!still_holds(*line, new_lines)) {
            g_string_append_printf(out, "# %s\n", *line);
            g_autofree char *shown = text_safe(*line);
            fprintf(stderr, "cordond: no longer set: %s\n", shown);
        }
    }
    g_string_append(out, wanted);
    return file_write_private(path, out->str, out->len, error);
}

void config_print_flags(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *flag = g_strjoin(" ", settings[i].name, settings[i].argument, NULL);
        printf("  --%-23s %s\n", flag, settings[i].help);
    }
}
