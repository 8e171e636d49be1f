#include "base/text.h"

#include <inttypes.h>
#include <string.h>

// Letters and marks that draw as nothing, which their Unicode category does not reveal.
static const struct {
    gunichar first, last;
} blank_ranges[] = {{0x034f, 0x034f}, {0x115f, 0x1160}, {0x17b4, 0x17b5},
                    {0x180b, 0x180f}, {0x2800, 0x2800}, {0x3164, 0x3164},
                    {0xfe00, 0xfe0f}, {0xffa0, 0xffa0}, {0xe0000, 0xe0fff}};

bool text_is_hidden(gunichar character) {
    if (character < 0xa0)
        return character < 0x20 || character >= 0x7f;
    for (size_t i = 0; i < G_N_ELEMENTS(blank_ranges); i++)
        if (character >= blank_ranges[i].first && character <= blank_ranges[i].last)
            return true;
    GUnicodeType type = g_unichar_type(character);
    return !g_unichar_isprint(character) || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void append_escape(GString *out, gunichar character) {
    if (character == '\n')
        g_string_append(out, "\\n");
    else if (character == '\r')
        g_string_append(out, "\\r");
    else if (character == '\t')
        g_string_append(out, "\\t");
    else if (character < 0x80)
        g_string_append_printf(out, "\\x%02x", character);
    else if (character <= 0xffff)
        g_string_append_printf(out, "\\u%04x", character);
    else
        g_string_append_printf(out, "\\U%08x", character);
}

void text_append_safe(GString *out, const char *text, gssize length, Charset charset) {
    const char *end = text + (length < 0 ? strlen(text) : (size_t)length);
    while (text < end) {
        const char *plain = text;
        while (text < end && g_ascii_isprint(*text))
            text++;
        g_string_append_len(out, plain, text - plain);
        if (text == end)
            break;
        gunichar character = g_utf8_get_char_validated(text, end - text);
        if (character >= (gunichar)-2) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (charset == CHARSET_ASCII || text_is_hidden(character))
            append_escape(out, character);
        else
            g_string_append_unichar(out, character);
        text = g_utf8_next_char(text);
    }
}

char *text_safe(const char *text) {
    GString *out = g_string_new(NULL);
    text_append_safe(out, text, -1, CHARSET_UTF8);
    return g_string_free(out, FALSE);
}

int text_character_width(gunichar character) {
    if (character < 0x80)
        return 1;
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

int text_width(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += text_character_width(g_utf8_get_char(text));
    return width;
}

enum { LONGEST_COMPARED = 96 };

// Edits between two names, ignoring case; swapping two neighbours is one edit.
static size_t edit_distance(const char *a, const char *b) {
    size_t a_length = strlen(a), b_length = strlen(b);
    if (a_length >= LONGEST_COMPARED || b_length >= LONGEST_COMPARED)
        return LONGEST_COMPARED;
    unsigned char cost[LONGEST_COMPARED][LONGEST_COMPARED];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[a_length][b_length];
}

const char *text_nearest(const char *typed, const char *const *names) {
    size_t length = strlen(typed);
    size_t allowed = MIN(length / 3 + 1, 3);
    const char *nearest = NULL;
    for (size_t least = allowed + 1; *names; names++) {
        size_t distance = edit_distance(typed, *names);
        if (length >= 3 && g_ascii_strncasecmp(typed, *names, length) == 0)
            distance = MIN(distance, allowed);
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

char *text_hint(const char *typed, const char *const *names) {
    const char *nearest = text_nearest(typed, names);
    return nearest ? g_strdup_printf("; did you mean '%s'?", nearest) : g_strdup("");
}

GStrv text_split_list(const char *text) {
    GStrv items = g_strsplit(text, ",", -1);
    GStrv kept = items;
    for (GStrv item = items; *item; item++) {
        if (*g_strstrip(*item))
            *kept++ = *item;
        else
            g_free(*item);
    }
    *kept = NULL;
    return items;
}

char *text_shell_word(const char *word) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.,/:@%+=";
    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

int text_compare_elements(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

NumberText text_size(guint64 bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    guint64 scale = 1;
    for (; bytes / scale >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        scale *= 1024;
    guint64 whole = bytes / scale, tenths = bytes % scale * 10 / scale;
    NumberText result;
    if (tenths)
        g_snprintf(result.text, sizeof result.text, "%" PRIu64 ".%" PRIu64 " %s", whole, tenths,
                   units[unit]);
    else
        g_snprintf(result.text, sizeof result.text, "%" PRIu64 " %s", whole, units[unit]);
    return result;
}

NumberText text_count(gint64 count) {
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRId64, count);
    NumberText result = {""};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && digits[from - 1] != '-' && (length - from) % 3 == 0)
            result.text[to++] = ',';
        result.text[to++] = digits[from];
    }
    return result;
}

bool text_parse_switch(const char *text, bool *value) {
    g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
    *value = g_strv_contains((const char *const[]){"on", "true", "yes", NULL}, word);
    return *value || g_strv_contains((const char *const[]){"off", "false", "no", NULL}, word);
}
