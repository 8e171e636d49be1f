// Names that are not what they seem: punycode, look-alikes, and wildcards that anyone can join.
#include <string.h>

#include "engine/bundle/survey.h"
#include "engine/net/address.h"
#include "engine/net/host.h"
#include "engine/net/suffix.h"

// Hosts that bundles often use, and that are therefore worth imitating.
static const char *const familiar_hosts[] = {
    "amazonaws.com", "anthropic.com", "apple.com",      "discord.com",   "github.com",
    "gitlab.com",    "google.com",    "googleapis.com", "microsoft.com", "npmjs.org",
    "openai.com",    "openrouter.ai", "paypal.com",     "pypi.org",      "slack.com",
    "stripe.com",    "telegram.org",  "twilio.com",     "zebflow.com",   NULL,
};

// The domains that the operator has reason to trust, as far as they resemble the package's.
typedef struct {
    GHashTable *originals; // each shape of the package's -> a trusted domain that has it, or NULL
    GHashTable *trusted;
} Likeness;

static void trust(const Likeness *likeness, const Outline *domain) {
    void *found;
    if (!g_hash_table_lookup_extended(likeness->originals, domain->shape, NULL, &found))
        return;
    g_hash_table_add(likeness->trusted, (char *)domain->name);
    if (!found || strcmp(domain->name, found) < 0)
        g_hash_table_insert(likeness->originals, domain->shape, (char *)domain->name);
}

static void trust_all(const Likeness *likeness, const GArray *domains) {
    for (guint i = 0; i < domains->len; i++)
        trust(likeness, &g_array_index(domains, Outline, i));
}

// An installed package does not vouch for itself, so its own hosts are counted out.
static void trust_installed(const Likeness *likeness, const GArray *own, const Shapes *installed) {
    g_autoptr(GHashTable) own_counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; installed->count_it && i < own->len; i++) {
        char *name = (char *)g_array_index(own, Outline, i).name;
        int count = GPOINTER_TO_INT(g_hash_table_lookup(own_counts, name));
        g_hash_table_insert(own_counts, name, GINT_TO_POINTER(count + 1));
    }
    g_autofree char **shapes = (char **)g_hash_table_get_keys_as_array(likeness->originals, NULL);
    for (char **shape = shapes; *shape; shape++) {
        json_t *counts = g_hash_table_lookup(installed->domains, *shape), *count;
        const char *name;
        json_object_foreach (counts, name, count)
            if (json_integer_value(count) > GPOINTER_TO_INT(g_hash_table_lookup(own_counts, name)))
                trust(likeness, &(Outline){name, *shape});
    }
}

static void note_namesakes(Survey *survey) {
    const Package *package = survey->package, *previous = survey->context->previous;
    GHashTable *installed = survey->context->installed.names;
    json_t *counts = installed ? g_hash_table_lookup(installed, package->name_shape) : NULL, *count;
    g_autoptr(GHashTable) others = names_new();
    const char *name;
    json_object_foreach (counts, name, count)
        names_add(others, name);
    if (previous && g_str_equal(previous->name_shape, package->name_shape))
        names_add(others, previous->name);
    g_hash_table_remove(others, package->name);
    g_autofree const char **names = names_sorted(others);
    for (const char **other = names; *other; other++)
        sentence_add(survey->unusual, "Its name is a look-alike of the installed bundle '%s'.",
                     *other);
}

// As openai.com is in api.openai.com.example.net.
static const char *embedded_host(const char *host) {
    g_autofree char *dotted = g_strconcat(".", host, NULL);
    for (size_t i = 0; familiar_hosts[i]; i++) {
        g_autofree char *inner = g_strconcat(".", familiar_hosts[i], ".", NULL);
        if (strstr(dotted, inner) && !g_str_has_prefix(domain_of(host), familiar_hosts[i]))
            return familiar_hosts[i];
    }
    return NULL;
}

// Zebflow's contract admits spellings, such as 0x7f.1 and 999.1.1.1, that are not the names they
// seem.
static char *describe_spelling(const char *host) {
    g_autoptr(Error) error = NULL;
    g_autofree char *folded = host_pattern_fold(host, &error);
    Address address;
    if (!folded)
        return g_strdup_printf("one that no request can name (%s)", error->message);
    if (!address_from_host(folded, 0, &address))
        return NULL;
    return g_str_equal(folded, host) ? g_strdup("an address, not a name")
                                     : g_strconcat("the address ", folded, NULL);
}

static char *describe_host(const char *host, const char *original, const char *unicode) {
    const char *embedded = embedded_host(host);
    if (original)
        return g_strdup_printf("%sa look-alike of %s", unicode ? "punycode, and " : "", original);
    if (embedded)
        return g_strdup_printf("a look-alike of %s, but belongs to %s", embedded, domain_of(host));
    if (unicode)
        return g_strdup("an international name, written in punycode");
    if (strstr(host, "xn--"))
        return g_strdup("written like punycode, but does not decode");
    if (suffix_covered_by(host))
        return g_strdup("a wildcard over a public suffix, where anyone can register a name");
    return describe_spelling(host);
}

// The shape of each of the package's hosts that is plain ASCII -> that host.
static GHashTable *plain_hosts_by_shape(const Package *package) {
    GHashTable *hosts = names_new();
    for (char **host = package->hosts; *host; host++)
        if (!strstr(*host, "xn--"))
            g_hash_table_insert(hosts, outline_of(*host).shape, *host);
    return hosts;
}

// A punycode host can hide in a list by passing for its neighbour. `plain` is made on first need.
static const char *imitated_neighbour(const Package *package, const char *host,
                                      GHashTable **plain) {
    if (!strstr(host, "xn--"))
        return NULL;
    if (!*plain)
        *plain = plain_hosts_by_shape(package);
    g_autofree char *shape = outline_of(host).shape;
    return g_hash_table_lookup(*plain, shape);
}

static void note_host(Survey *survey, const char *host, const char *original, json_t *notes) {
    g_autofree char *unicode = unicode_form(host);
    g_autofree char *note = describe_host(host, original, unicode);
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
    const GArray *domains = survey->package->domains;
    g_autoptr(GArray) familiar = outlines_of_hosts(familiar_hosts);
    g_autoptr(GHashTable) originals = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) trusted = g_hash_table_new(g_str_hash, g_str_equal);
    const Likeness likeness = {originals, trusted};
    for (guint i = 0; i < domains->len; i++)
        g_hash_table_insert(originals, g_array_index(domains, Outline, i).shape, NULL);
    trust_all(&likeness, familiar);
    if (context->previous && !g_str_equal(context->previous->digest, survey->package->digest))
        trust_all(&likeness, context->previous->domains);
    if (context->installed.domains)
        trust_installed(&likeness, domains, &context->installed);
    note_namesakes(survey);

    json_t *notes = json_array();
    g_autoptr(GHashTable) plain = NULL;
    for (guint i = 0; i < domains->len; i++) {
        const Outline *domain = &g_array_index(domains, Outline, i);
        const char *original = g_hash_table_contains(trusted, domain->name)
                                   ? NULL
                                   : g_hash_table_lookup(originals, domain->shape);
        const char *host = survey->package->hosts[i];
        note_host(survey, host,
                  original ? original : imitated_neighbour(survey->package, host, &plain), notes);
    }
    return notes;
}
