#include "tui/look.h"

#include <stddef.h>

const char *const part_names[PART_COUNT + 1] = {
    [STYLE_PLAIN] = "plain",     [STYLE_DIM] = "dim",       [STYLE_STRONG] = "strong",
    [STYLE_HEADING] = "heading", [STYLE_ACCENT] = "accent", [STYLE_GOOD] = "good",
    [STYLE_WARNING] = "warning", [STYLE_DANGER] = "danger", [PART_SELECTED] = "selected",
    [PART_TAB] = "tab",          [PART_STAGED] = "staged",  [PART_BORDER] = "border",
};

// In the terminal's order, from COLOUR_DEFAULT.
static const char *const COLOURS[] = {"default", "black",   "red",  "green", "yellow",
                                      "blue",    "magenta", "cyan", "white"};

static bool parse_shade(const char *word, short *shade) {
    for (size_t i = 0; i < G_N_ELEMENTS(COLOURS); i++) {
        if (g_ascii_strcasecmp(word, COLOURS[i]) == 0) {
            *shade = (short)(COLOUR_DEFAULT + (int)i);
            return true;
        }
    }
    guint64 number;
    if (!g_ascii_string_to_unsigned(word, 10, 0, 255, &number, NULL))
        return false;
    *shade = (short)number;
    return true;
}

static bool parse_colour(const char *word, Colour *colour) {
    g_auto(GStrv) shades = g_strsplit(word, ",", 2);
    return shades[0] && parse_shade(shades[0], &colour->wanted) &&
           (!shades[1] || parse_shade(shades[1], &colour->fallback));
}

static bool set_attribute(const char *word, Look *look) {
    const struct {
        const char *name;
        bool *flag;
    } attributes[] = {{"bold", &look->bold},
                      {"dim", &look->dim},
                      {"reverse", &look->reverse},
                      {"underline", &look->underline}};
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        if (g_ascii_strcasecmp(word, attributes[i].name) == 0) {
            *attributes[i].flag = true;
            return true;
        }
    }
    return false;
}

bool look_parse(char *const *words, Look *look, Error **error) {
    const Colour none = {COLOUR_DEFAULT, COLOUR_DEFAULT};
    *look = (Look){.foreground = none, .background = none};
    int colours = 0;
    for (; *words; words++) {
        if (set_attribute(*words, look))
            continue;
        if (!parse_colour(*words, colours == 0 ? &look->foreground : &look->background))
            return error_set(error, ERROR_INPUT,
                             "'%s' is neither a colour (default, black, red, green, yellow, blue, "
                             "magenta, cyan, white, 0 to 255) nor bold, dim, reverse or underline",
                             *words);
        if (++colours > 2)
            return error_set(error, ERROR_INPUT,
                             "'%s' is a third colour; give a foreground and a background", *words);
    }
    return true;
}
