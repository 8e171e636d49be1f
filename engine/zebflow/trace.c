#include "engine/zebflow/trace.h"

#include <string.h>

#include "engine/bundle/names.h"
#include "engine/bundle/schema.h"
#include "engine/net/host.h"

typedef struct {
    const Policy *policy;
    const TracedRun *run;
    GPtrArray *refusals;
    GHashTable *counted;  // the sightings so far, each as its code and message
    GHashTable *answered; // answer key -> the last entry of a bundle's node that has it
} Reader;

// A refusal as it was written down.
typedef struct {
    RefusalCode code;
    const char *message;
    const char *key; // of the payload; "" for an error at its top
} Sighting;

// Takes "CODE: message", or the two apart. FW_EGRESS_DNS is left out: it is no decision of policy.
static bool sighting_read(Sighting *sighting, const char *code, const char *message) {
    static const RefusalCode codes[] = {REFUSAL_UNDECLARED_HOST, REFUSAL_UNCHECKED_NODE,
                                        REFUSAL_PRIVATE_ADDRESS, REFUSAL_URL_INVALID};
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        const char *name = refusal_code_name(codes[i]);
        bool prefixed = g_str_has_prefix(message, name) && message[strlen(name)] == ':';
        if (*code ? !g_str_equal(code, name) : !prefixed)
            continue;
        const char *rest = prefixed ? message + strlen(name) + 1 : message;
        sighting->code = codes[i];
        sighting->message = rest + strspn(rest, " ");
        return true;
    }
    return false;
}

static char *sighting_name(const Sighting *sighting) {
    return g_strdup_printf("%d %s", sighting->code, sighting->message);
}

static void add_sighting(GArray *sightings, const char *key, const json_t *holder) {
    const json_t *error = json_object_get(holder, "error");
    const char *message =
        json_text(error) ? json_text(error) : json_member_or_empty(error, "message");
    Sighting sighting = {.key = key};
    if (sighting_read(&sighting, json_member_or_empty(error, "code"), message))
        g_array_append_val(sightings, sighting);
}

// 0.10 leaves the error at the top of the payload, and 0.11 under the node's answer key.
static GArray *find_sightings(json_t *payload) {
    GArray *sightings = g_array_new(false, false, sizeof(Sighting));
    add_sighting(sightings, "", payload);
    const char *key;
    json_t *member;
    json_object_foreach (payload, key, member)
        add_sighting(sightings, key, member);
    return sightings;
}

// The text between the Nth pair of single quotes, counting from 0; NULL if there is none.
static char *quoted(const char *message, guint index) {
    g_auto(GStrv) pieces = g_strsplit(message, "'", (int)(2 * index + 3));
    return g_strv_length(pieces) == 2 * index + 3 ? g_strdup(pieces[2 * index + 1]) : NULL;
}

static char *named_host(const Sighting *sighting) {
    const char *last_space = strrchr(sighting->message, ' ');
    g_autofree char *host = NULL;
    if (sighting->code == REFUSAL_UNDECLARED_HOST)
        host = quoted(sighting->message, 0);
    else if (sighting->code == REFUSAL_PRIVATE_ADDRESS && last_space)
        host = strchr(last_space, ':') ? g_strdup_printf("[%s]", last_space + 1)
                                       : g_strdup(last_space + 1);
    return host ? host_fold(host, NULL) : NULL;
}

static char *named_kind(const Sighting *sighting) {
    if (sighting->code == REFUSAL_UNCHECKED_NODE)
        return quoted(sighting->message, 0);
    g_autofree char *word = g_strndup(sighting->message, strcspn(sighting->message, " "));
    return strchr(word, '.') ? g_steal_pointer(&word) : NULL;
}

static char *named_bundle(const Sighting *sighting) {
    bool has_one =
        sighting->code == REFUSAL_UNDECLARED_HOST || sighting->code == REFUSAL_UNCHECKED_NODE;
    g_autofree char *name = has_one ? quoted(sighting->message, 1) : NULL;
    return name && !check_package_name(name) ? g_steal_pointer(&name) : NULL;
}

// `entry` is the node that it came from, or NULL where the trace does not show that.
static void count(const Reader *reader, const Sighting *sighting, const json_t *entry,
                  bool reported) {
    const Installed *outer =
        policy_bundle_of_kind(reader->policy, json_member_or_empty(entry, "node_kind"));
    g_autofree char *blamed = named_bundle(sighting);
    g_autofree char *kind = named_kind(sighting);
    const char *names[3] = {outer ? outer->name : blamed};
    names[1] = g_strcmp0(names[0], blamed) != 0 ? blamed : NULL;
    g_autoptr(Chain) chain = chain_from_names(names);
    const Caller caller = {chain, kind ? kind : json_member_text(entry, "node_kind"),
                           json_member_text(entry, "node_id"), reader->run->id};
    Refusal *refusal =
        refusal_new(sighting->code, reader->policy->project, &caller, "%s", sighting->message);
    refusal->time = reader->run->time;
    refusal->revision = reader->policy->revision;
    refusal->host = named_host(sighting);
    refusal->reported = reported;
    if (blamed)
        refusal_blame(refusal, blamed);
    g_ptr_array_add(reader->refusals, refusal);
    g_hash_table_add(reader->counted, sighting_name(sighting));
}

// At the default capture level, the input of a node that failed later is all that shows a refusal.
static void read_input(const Reader *reader, const json_t *entry, GHashTable *received) {
    g_autoptr(GArray) sightings = find_sightings(json_object_get(entry, "input"));
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *sighting = &g_array_index(sightings, Sighting, i);
        char *name = sighting_name(sighting);
        if (!g_hash_table_contains(reader->counted, name))
            count(reader, sighting, g_hash_table_lookup(reader->answered, sighting->key), true);
        g_hash_table_add(received, name);
    }
}

static bool read_failure(const Reader *reader, const json_t *entry) {
    Sighting sighting = {.key = ""};
    const char *code = json_member_or_empty(entry, "error_code");
    if (!*code || !sighting_read(&sighting, code, json_member_or_empty(entry, "error")))
        return false;
    count(reader, &sighting, entry, false);
    return true;
}

// A payload flows on, so only the node that answered with a refusal counts it again.
static void read_output(const Reader *reader, const json_t *entry, GHashTable *received) {
    g_autoptr(GArray) sightings = find_sightings(json_object_get(entry, "output"));
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *sighting = &g_array_index(sightings, Sighting, i);
        g_autofree char *name = sighting_name(sighting);
        const json_t *author = g_hash_table_lookup(reader->answered, sighting->key);
        if (!g_hash_table_contains(received, name) &&
            (author == entry || !g_hash_table_contains(reader->counted, name)))
            count(reader, sighting, author, true);
    }
}

static void read_entry(const Reader *reader, json_t *entry) {
    g_autoptr(GHashTable) received = names_new();
    read_input(reader, entry, received);
    const char *kind = json_member_or_empty(entry, "node_kind");
    if (!kind_find(kind)) {
        char *key = kind_answer_key(kind);
        g_hash_table_insert(reader->answered, g_strdup(""), entry);
        if (key)
            g_hash_table_insert(reader->answered, key, entry);
    }
    if (!read_failure(reader, entry))
        read_output(reader, entry, received);
}

void trace_find_refusals(const Policy *policy, const TracedRun *run, GPtrArray *refusals) {
    g_autoptr(GHashTable) counted = names_new();
    g_autoptr(GHashTable) answered = names_new();
    const Reader reader = {policy, run, refusals, counted, answered};
    for (size_t i = 0; i < json_array_size(run->trace); i++)
        read_entry(&reader, json_array_get(run->trace, i));
}
