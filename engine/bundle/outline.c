#include "engine/bundle/outline.h"

#include <libpsl.h>
#include <stdbool.h>

// Cyrillic, Greek and Latin letters and digits, each above the letter that it passes for.
static const char confusable[] = "аеорсухіјѕԁһӏԛԝкмтвнαονρικυχɑɡıłø01i5_";
static const char confused_with[] = "aeopcyxljsdhlqwkmtbhaovplkuxaglloolls-";

// Punycode can spell code points that are no characters.
char *unicode_form(const char *host) {
    g_autofree char *decoded = g_hostname_to_unicode(host);
    return decoded && !g_str_is_ascii(decoded) ? g_utf8_make_valid(decoded, -1) : NULL;
}

Outline outline_of(const char *name) {
    g_autofree char *decoded = unicode_form(name);
    g_autofree char *letters = g_utf8_normalize(decoded ? decoded : name, -1, G_NORMALIZE_NFKD);
    GString *shape = g_string_new(NULL);
    for (const char *at = letters; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        const char *twin = g_utf8_strchr(confusable, -1, character);
        if (twin)
            g_string_append_c(shape, confused_with[g_utf8_pointer_to_offset(confusable, twin)]);
        else if (!g_unichar_ismark(character))
            g_string_append_unichar(shape, character);
    }
    g_string_replace(shape, "rn", "m", 0);
    g_string_replace(shape, "vv", "w", 0);
    return (Outline){name, g_string_free(shape, false)};
}

const char *domain_of(const char *host) {
    const char *name = g_str_has_prefix(host, "*.") ? host + 2 : host;
    const char *domain = psl_registrable_domain(psl_builtin(), name);
    return domain ? domain : name;
}

static void outline_clear(void *outline) {
    g_free(((Outline *)outline)->shape);
}

GArray *outlines_of_hosts(const char *const *hosts) {
    GArray *outlines = g_array_new(false, false, sizeof(Outline));
    g_array_set_clear_func(outlines, outline_clear);
    for (; *hosts; hosts++) {
        Outline outline = outline_of(domain_of(*hosts));
        g_array_append_val(outlines, outline);
    }
    return outlines;
}
