// Names that are not what they seem: punycode, look-alikes, and wildcards that anyone can join.
#include <libpsl.h>
#include <string.h>

#include "engine/bundle/survey.h"

// Hosts that bundles often use, and that are therefore worth imitating.
static const char *const familiar_hosts[] = {
    "amazonaws.com", "anthropic.com", "apple.com",      "discord.com",   "github.com",
    "gitlab.com",    "google.com",    "googleapis.com", "microsoft.com", "npmjs.org",
    "openai.com",    "openrouter.ai", "paypal.com",     "pypi.org",      "slack.com",
    "stripe.com",    "telegram.org",  "twilio.com",     "zebflow.com",
};

// Cyrillic, Greek and Latin letters and digits, each above the letter that it passes for.
static const char confusable[] = "аеорсухіјѕԁһӏԛԝкмтвнαονρικυχɑɡıłø01i5_";
static const char confused_with[] = "aeopcyxljsdhlqwkmtbhaovplkuxaglloolls-";

// What a name looks like at a glance: two that look alike have the same outline.
static char *outline(const char *name) {
    g_autofree char *decoded = g_hostname_to_unicode(name);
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
    return g_string_free(shape, false);
}

// The part of a host that somebody registered.
static const char *domain_of(const char *host) {
    const char *name = g_str_has_prefix(host, "*.") ? host + 2 : host;
    const char *domain = psl_registrable_domain(psl_builtin(), name);
    return domain ? domain : name;
}

// Names that the operator has reason to trust.
typedef struct {
    GHashTable *exact;
    GHashTable *by_outline;
} Known;

static Known known_new(void) {
    return (Known){g_hash_table_new(g_str_hash, g_str_equal),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static void known_clear(Known *known) {
    g_hash_table_unref(known->exact);
    g_hash_table_unref(known->by_outline);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Known, known_clear)

static void known_add(const Known *known, const char *name) {
    if (g_hash_table_add(known->exact, (char *)name))
        g_hash_table_insert(known->by_outline, outline(name), (char *)name);
}

static void known_add_hosts(const Known *known, const Package *package) {
    for (char **host = package->hosts; *host; host++)
        known_add(known, domain_of(*host));
}

// The known name that `name` imitates, or NULL.
static const char *imitated(const Known *known, const char *name) {
    g_autofree char *shape = outline(name);
    return g_hash_table_contains(known->exact, name)
               ? NULL
               : g_hash_table_lookup(known->by_outline, shape);
}

// As openai.com is in api.openai.com.example.net.
static const char *embedded_host(const char *host) {
    g_autofree char *dotted = g_strconcat(".", host, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(familiar_hosts); i++) {
        g_autofree char *inner = g_strconcat(".", familiar_hosts[i], ".", NULL);
        if (strstr(dotted, inner) && !g_str_has_prefix(domain_of(host), familiar_hosts[i]))
            return familiar_hosts[i];
    }
    return NULL;
}

static char *describe_host(const Survey *survey, const Known *known, const char *host,
                           const char *unicode) {
    const char *original = imitated(known, domain_of(host));
    const char *embedded = embedded_host(host);
    if (original)
        return g_strdup_printf("%sa look-alike of %s", unicode ? "punycode, and " : "", original);
    if (embedded)
        return g_strdup_printf("a look-alike of %s, but belongs to %s", embedded, domain_of(host));
    if (unicode)
        return g_strdup("an international name, written in punycode");
    if (survey->context->covers_suffix && survey->context->covers_suffix(host))
        return g_strdup("a wildcard over a public suffix, where anyone can register a name");
    return g_hostname_is_ip_address(host) ? g_strdup("an address, not a name") : NULL;
}

static void note_host(Survey *survey, const Known *known, const char *host, json_t *notes) {
    g_autofree char *unicode = g_hostname_to_unicode(host);
    if (unicode && g_str_is_ascii(unicode))
        g_clear_pointer(&unicode, g_free);
    g_autofree char *note = describe_host(survey, known, host, unicode);
    if (!note)
        return;
    json_array_append_new(notes, json_pack("{ss so ss}", "host", host, "unicode",
                                           json_of_text(unicode), "note", note));
    if (unicode)
        sentence_add(survey->unusual, "The host %s (%s) is %s.", host, unicode, note);
    else
        sentence_add(survey->unusual, "The host %s is %s.", host, note);
}

json_t *survey_names(Survey *survey) {
    const ReviewContext *context = survey->context;
    g_auto(Known) domains = known_new();
    g_auto(Known) bundles = known_new();
    for (guint i = 0; context->installed && i < context->installed->len; i++) {
        const Package *other = context->installed->pdata[i];
        known_add(&bundles, other->name);
        if (!g_str_equal(other->digest, survey->package->digest))
            known_add_hosts(&domains, other);
    }
    if (context->previous && !g_str_equal(context->previous->digest, survey->package->digest))
        known_add_hosts(&domains, context->previous);
    for (size_t i = 0; i < G_N_ELEMENTS(familiar_hosts); i++)
        known_add(&domains, familiar_hosts[i]);

    const char *original = imitated(&bundles, survey->package->name);
    if (original)
        sentence_add(survey->unusual, "Its name is a look-alike of the installed bundle '%s'.",
                     original);
    json_t *notes = json_array();
    for (char **host = survey->package->hosts; *host; host++)
        note_host(survey, &domains, *host, notes);
    return notes;
}
