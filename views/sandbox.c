// The Sandbox view: every key, layer by layer.
#include <string.h>

#include "base/text.h"
#include "views/ops.h"

enum { KEY, DEFAULT, PLATFORM, PROJECT, EFFECTIVE };

static const Column columns[] = {
    [KEY] = {"KEY", CELL_DOTTED, .min_width = 31},
    [DEFAULT] = {"DEFAULT", .min_width = 7, .optional = 2},
    [PLATFORM] = {"PLATFORM", .min_width = 8, .optional = 1},
    [PROJECT] = {"PROJECT", .min_width = 7},
    [EFFECTIVE] = {"EFFECTIVE", .min_width = 16},
    {0},
};

// A list may be long, and the details show all of it.
enum { WIDEST_VALUE = 16, NARROWEST_VALUE = 4 };

static void arrived(Source *source) {
    VIEW_SET_LIST(source->view, ((const Patch *)source->reply)->keys);
}

static char *id(const void *item) {
    return g_strdup(((const PatchKey *)item)->key);
}

// A long number of bytes would be clipped into another number.
static bool is_round_size(const PatchKey *key, const char *value, guint64 *bytes) {
    if (!value || !g_str_has_suffix(key->key, "Bytes") ||
        !g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT64, bytes, NULL))
        return false;
    guint64 units = *bytes;
    while (units % 1024 == 0)
        units /= 1024;
    return units < *bytes && units < 1024;
}

static void add_value(Line *line, Style style, const PatchKey *key, const char *value) {
    guint64 bytes;
    if (is_round_size(key, value, &bytes))
        line_add(line, style, text_size(bytes).text);
    else if (value)
        line_add(line, style, or_else(value, "(none)"));
    else
        line_add(line, STYLE_DIM, "-");
}

static Style effective_style(const PatchKey *key) {
    if (key->widened)
        return STYLE_DANGER;
    return key->project || key->platform ? STYLE_STRONG : STYLE_PLAIN;
}

static const Change *staged_change(const View *view, const PatchKey *key, size_t *index) {
    return view_staged(view, &(Change){CHANGE_PATCH_SET, .key = key->key}, index);
}

static void add_note(Line *line, const PatchKey *key) {
    if (key->expires) {
        line_add(line, STYLE_PLAIN, "  ");
        add_countdown(line, key->expires);
    } else if (key->inert) {
        line_add(line, STYLE_DIM, "  inert");
    } else if (key->widened) {
        line_add(line, STYLE_DANGER, "  widened");
    }
}

static void add_project_value(Line *line, const View *view, const PatchKey *key) {
    const Change *staged = staged_change(view, key, NULL);
    if (staged)
        line_addf(line, STYLE_WARNING, "%s %s", glyphs()->arrow, or_else(staged->value, "unset"));
    else
        add_value(line, STYLE_ACCENT, key, key->project);
}

static void cells(View *view, const void *item, Cells *row) {
    const PatchKey *key = item;
    const char *dot = strrchr(key->key, '.'), *last_part = dot ? dot + 1 : key->key;
    line_addf(row->cell[KEY], STYLE_DIM, "%.*s", (int)(last_part - key->key), key->key);
    line_add(row->cell[KEY], key->project ? STYLE_STRONG : STYLE_PLAIN, last_part);
    add_value(row->cell[DEFAULT], STYLE_DIM, key, key->default_value);
    add_value(row->cell[PLATFORM], STYLE_PLAIN, key, key->platform);
    add_project_value(row->cell[PROJECT], view, key);
    add_value(row->cell[EFFECTIVE], effective_style(key), key, key->effective);
    g_autoptr(Line) note = line_new();
    add_note(note, key);
    for (int column = DEFAULT; column <= EFFECTIVE && !view->printed; column++)
        line_clip(row->cell[column],
                  MAX(WIDEST_VALUE - (column == EFFECTIVE ? note->width : 0), NARROWEST_VALUE));
    line_append(row->cell[EFFECTIVE], note);
    row->rank[PLATFORM] = !key->platform;
    row->rank[PROJECT] = !key->project;
    row->rank[EFFECTIVE] = !key->widened;
}

static void write_layer(Page *page, const char *label, const char *value) {
    if (value)
        page_field_text(page, label, STYLE_PLAIN, or_else(value, "(none)"));
    else
        page_field_text(page, label, STYLE_DIM, "not set: it inherits");
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const PatchKey *key = item;
    page_title(page, line_of(STYLE_STRONG, key->key));
    page_addf(page, STYLE_PLAIN, "%s", key->help);
    if (key->inert)
        page_addf(page, STYLE_WARNING, "Inert: this engine keeps the value, but it has no effect.");
    Line *effective = line_new();
    add_value(effective, effective_style(key), key, key->effective);
    line_addf(effective, STYLE_DIM, " (%s)", key->source);
    if (key->widened)
        line_add(effective, STYLE_DANGER, ", wider than the default");
    if (key->expires) {
        line_add(effective, STYLE_PLAIN, ", ");
        add_countdown(effective, key->expires);
    }
    page_field(page, "Effective", effective);
    write_layer(page, "Project", key->project);
    write_layer(page, "Platform", key->platform);
    write_layer(page, "Default", key->default_value);
}

static void status(View *view, Line *line) {
    int set = 0, widened = 0;
    for (guint i = 0; i < view->items->len; i++) {
        const PatchKey *key = view->items->pdata[i];
        set += key->project != NULL;
        widened += key->widened;
    }
    line_addf(line, STYLE_DIM, ", %d set here", set);
    if (widened > 0)
        line_addf(line, STYLE_DANGER, ", %d widened", widened);
}

static Outcome edit(G_GNUC_UNUSED View *view, const void *item) {
    const PatchKey *key = item;
    if (key->type == KEY_BOOL || !*key->effective)
        return OUTCOME_PROMPT_FOR("patch", "set", key->key);
    Outcome outcome = OUTCOME_PROMPT_FOR("patch", "set", key->key, key->effective);
    g_strchomp(outcome.text);
    return outcome;
}

static Change opposite(const PatchKey *key) {
    bool on = strcmp(key->effective, "on") == 0;
    const char *value = on ? "off" : "on";
    // Going back to what the layers below say leaves no setting behind.
    if (key->project && strcmp(key->platform ? key->platform : key->default_value, value) == 0)
        return (Change){CHANGE_PATCH_UNSET, .key = key->key};
    return (Change){CHANGE_PATCH_SET, .key = key->key, .value = value};
}

static Outcome toggle(View *view, const void *item) {
    const PatchKey *key = item;
    size_t index;
    if (staged_change(view, key, &index))
        return (Outcome){OUTCOME_UNSTAGE, .index = index};
    if (key->type != KEY_BOOL)
        return edit(view, key);
    Change change = opposite(key);
    return outcome_propose(&change);
}

static Outcome toggle_for_a_time(View *view, const void *item) {
    const PatchKey *key = item;
    if (key->type != KEY_BOOL)
        return outcome_notice("Edit the value, and end the command with --for 10m.");
    Change change = {CHANGE_PATCH_SET, .key = key->key,
                     .value = strcmp(key->effective, "on") == 0 ? "off" : "on"};
    return outcome_stage_for_a_time(view, (ChangeList){&change, 1});
}

static Outcome unset(G_GNUC_UNUSED View *view, const void *item) {
    const PatchKey *key = item;
    return key->project ? outcome_propose(&(Change){CHANGE_PATCH_UNSET, .key = key->key})
                        : outcome_notice("This project does not set %s.", key->key);
}

// With the staged values, so that a patch can be drafted for a project that cordon cannot change.
static Outcome export_patch(View *view, G_GNUC_UNUSED const void *item) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "patch", "export", NULL);
    for (guint i = 0; i < view->items->len; i++) {
        const Change *staged = staged_change(view, view->items->pdata[i], NULL);
        if (staged && staged->value) {
            g_autofree char *setting = g_strjoin("=", staged->key, staged->value, NULL);
            g_strv_builder_add_many(words, "--set", setting, NULL);
        }
    }
    g_auto(GStrv) command = g_strv_builder_end(words);
    return outcome_prompt((const char *const *)command);
}

static const Verb verbs[] = {
    {"toggle", "toggle", "Preview the opposite value; stage it, if others are staged", toggle,
     .changes = true, .drafts = true},
    {"open", "edit", "Edit the value", edit, .changes = true},
    {"remove", "inherit", "Unset it, so that it inherits", unset, .changes = true},
    {"fix-for", NULL, "Stage the opposite for ten minutes; again for longer", toggle_for_a_time,
     .changes = true},
    {"export", "export", "Export the patch, with the values that are staged", export_patch,
     .without_row = true},
    UNDO_VERB("undo"),
    {0},
};

static const ViewOps ops = {
    .source = {.fetch = client_patch, .arrived = arrived, .topics = ON(TOPIC_POLICY)},
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .status = status,
    .noun = "key",
};

const ViewClass sandbox_view = {"sandbox", "Sandbox",      "What may scripts do, and who said so?",
                                VIEW_LIST, .verbs = verbs, .ops = &ops};
