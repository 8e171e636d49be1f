#include "tui/actions/complete.h"

#include "base/text.h"
#include "tui/actions/arguments.h"
#include "tui/actions/groups.h"

#define PATIENCE_MS 1000
#define REFUSED_HOSTS 200

typedef enum {
    SOURCE_BUNDLES,
    SOURCE_PATCH,
    SOURCE_PROJECTS,
    SOURCE_CREDENTIALS,
    SOURCE_PIPELINES,
    SOURCE_SCHEDULES,
    SOURCE_PEERS,
    SOURCE_REFUSED,
    SOURCE_COUNT,
} Source;

typedef struct {
    Completer *completer;
    const void *reply; // NULL until one has come
} Slot;

struct Completer {
    Client *client;
    Slot slots[SOURCE_COUNT];
    int awaited;
    OnReady ready;
    void *data;
    Wait *deadline;
};

typedef struct {
    const Completer *completer;
    const Arguments *arguments;
    const char *lead; // what stands before `prefix` in the word, such as "--input=@"
    const char *prefix;
    GPtrArray *found;
} Search;

static void fetch_refused(Client *client, OnReply done, void *data) {
    GroupQuery query = {.by = GROUP_BY_PAIR, .limit = REFUSED_HOSTS};
    client_refusal_groups(client, &query, done, data);
}

static const Fetch fetches[SOURCE_COUNT] = {
    [SOURCE_BUNDLES] = client_bundles,     [SOURCE_PATCH] = client_patch,
    [SOURCE_PROJECTS] = client_projects,   [SOURCE_CREDENTIALS] = client_credentials,
    [SOURCE_PIPELINES] = client_pipelines, [SOURCE_SCHEDULES] = client_schedules,
    [SOURCE_PEERS] = client_peers,         [SOURCE_REFUSED] = fetch_refused,
};

Completer *completer_new(Client *client) {
    Completer *completer = g_new0(Completer, 1);
    completer->client = client;
    for (Source source = 0; source < SOURCE_COUNT; source++)
        completer->slots[source].completer = completer;
    return completer;
}

void completer_free(Completer *completer) {
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        client_cancel(completer->client, &completer->slots[source]);
        model_unref(completer->slots[source].reply);
    }
    g_clear_pointer(&completer->deadline, wait_cancel);
    g_free(completer);
}

static void on_deadline(void *data) {
    Completer *completer = data;
    completer->deadline = NULL;
    completer->ready(completer->data);
}

static void on_reply(void *data, const void *reply, const Error *error G_GNUC_UNUSED) {
    Slot *slot = data;
    Completer *completer = slot->completer;
    model_unref(slot->reply);
    slot->reply = model_ref(reply);
    if (--completer->awaited == 0 && completer->deadline) {
        wait_cancel(completer->deadline);
        on_deadline(completer);
    }
}

void completer_refresh(Completer *completer) {
    completer->awaited = SOURCE_COUNT;
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        client_cancel(completer->client, &completer->slots[source]);
        fetches[source](completer->client, on_reply, &completer->slots[source]);
    }
}

void completer_refresh_for(Completer *completer, const char *const *words, OnReady ready,
                           void *data) {
    g_autoptr(Arguments) arguments = arguments_parse_partial(words);
    const char *project = arguments_option(arguments, "project");
    if (project)
        client_set_project(completer->client, project);
    completer->ready = ready;
    completer->data = data;
    completer->deadline =
        client_loop_after(client_loop(completer->client), PATIENCE_MS, on_deadline, completer);
    completer_refresh(completer);
}

// ---- Matching

// A name that would need escaping is left out, since it would be inserted as it is.
static void offer(Search *search, const char *candidate) {
    if (!*candidate || !g_str_has_prefix(candidate, search->prefix))
        return;
    g_autofree char *safe = text_safe(candidate);
    if (g_str_equal(safe, candidate))
        g_ptr_array_add(search->found, g_strconcat(search->lead, candidate, NULL));
}

static void offer_all(Search *search, const char *const *candidates) {
    for (; *candidates; candidates++)
        offer(search, *candidates);
}

static const void *reply_of(const Search *search, Source source) {
    return search->completer->slots[source].reply;
}

static const char *operand(const Search *search, guint index) {
    const GPtrArray *operands = search->arguments->operands;
    return index < operands->len ? operands->pdata[index] : "";
}

#define DEFINE_NAMES(function, List, source)             \
    static void function(Search *search) {               \
        const List *list = reply_of(search, source);     \
        for (size_t i = 0; list && i < list->count; i++) \
            offer(search, list->items[i].name);          \
    }

DEFINE_NAMES(offer_bundles, BundleList, SOURCE_BUNDLES)
DEFINE_NAMES(offer_projects, ProjectList, SOURCE_PROJECTS)
DEFINE_NAMES(offer_credentials, CredentialList, SOURCE_CREDENTIALS)
DEFINE_NAMES(offer_pipelines, PipelineList, SOURCE_PIPELINES)
DEFINE_NAMES(offer_schedules, ScheduleList, SOURCE_SCHEDULES)
DEFINE_NAMES(offer_peers, PeerList, SOURCE_PEERS)

static void offer_programs(Search *search) {
    const BundleList *bundles = reply_of(search, SOURCE_BUNDLES);
    for (size_t i = 0; bundles && i < bundles->count; i++)
        if (bundles->items[i].type == PACKAGE_PROGRAM)
            offer(search, bundles->items[i].name);
}

static void offer_capabilities(Search *search) {
    offer_all(search, capability_names);
}

static void offer_durations(Search *search) {
    offer_all(search, (const char *[]){"10m", "1h", "8h", "1d", NULL});
}

static void offer_files(Search *search) {
    const char *slash = strrchr(search->prefix, '/');
    g_autofree char *typed = g_strndup(search->prefix, slash ? slash + 1 - search->prefix : 0);
    g_autofree char *folder = expand_home(*typed ? typed : ".");
    bool hidden_too = search->prefix[strlen(typed)] == '.';
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *candidate =
            g_strconcat(typed, name, g_file_test(path, G_FILE_TEST_IS_DIR) ? "/" : "", NULL);
        if (hidden_too || *name != '.')
            offer(search, candidate);
    }
}

// Searches on in the rest of the word, past `length` more bytes.
static void offer_past(const Search *search, size_t length, const char *placeholder);

static void offer_json_files(Search *search) {
    if (*search->prefix == '@')
        offer_past(search, 1, "FILE");
}

static void offer_kinds(Search *search) {
    const BundleList *bundles = reply_of(search, SOURCE_BUNDLES);
    for (size_t i = 0; bundles && i < bundles->count; i++)
        for (size_t j = 0; j < bundles->items[i].nodes.count; j++)
            offer(search, bundles->items[i].nodes.items[j].kind);
    offer_pipelines(search);
}

static void offer_runnables(Search *search) {
    offer_kinds(search);
    offer_files(search);
}

static const char *last_part(const char *key) {
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

static void offer_keys(Search *search) {
    const Patch *patch = reply_of(search, SOURCE_PATCH);
    for (size_t i = 0; patch && i < patch->keys.count; i++) {
        const char *key = patch->keys.items[i].key;
        offer(search, g_str_has_prefix(key, search->prefix) ? key : last_part(key));
    }
}

static void offer_key_values(Search *search) {
    const Patch *patch = reply_of(search, SOURCE_PATCH);
    for (size_t i = 0; patch && i < patch->keys.count; i++) {
        const PatchKey *key = &patch->keys.items[i];
        if (!g_str_equal(key->key, operand(search, 0)) &&
            !g_str_equal(last_part(key->key), operand(search, 0)))
            continue;
        if (key->type == KEY_BOOL)
            offer_all(search, (const char *[]){"on", "off", NULL});
        else
            offer(search, key->effective);
    }
}

static void offer_refused_hosts(Search *search) {
    const RefusalGroups *refused = reply_of(search, SOURCE_REFUSED);
    if (g_str_equal(operand(search, 1), "capability"))
        offer_capabilities(search);
    if (g_str_equal(operand(search, 1), "function"))
        offer_pipelines(search);
    if (!refused || !g_str_equal(operand(search, 1), "host"))
        return;
    for (size_t i = 0; i < refused->groups.count; i++)
        if (g_str_equal(refused->groups.items[i].bundle, operand(search, 0)))
            offer(search, refused->groups.items[i].host);
}

static const Bundle *named_bundle(const Search *search) {
    const BundleList *bundles = reply_of(search, SOURCE_BUNDLES);
    for (size_t i = 0; bundles && i < bundles->count; i++)
        if (g_str_equal(bundles->items[i].name, operand(search, 0)))
            return &bundles->items[i];
    return NULL;
}

static void offer_declared_hosts(Search *search) {
    const Bundle *bundle = named_bundle(search);
    if (bundle)
        offer_all(search, bundle->hosts.items);
}

static void offer_grants(Search *search) {
    const Bundle *bundle = named_bundle(search);
    for (size_t i = 0; bundle && i < bundle->grants.count; i++)
        if (g_str_equal(bundle->grants.items[i].kind, operand(search, 1)))
            offer(search, bundle->grants.items[i].value);
}

// The next word of every command whose name starts with `first`, which may be NULL.
static void offer_command_words(Search *search, const char *first) {
    g_autoptr(GPtrArray) actions = first ? actions_under(first) : actions_list();
    for (guint i = 0; i < actions->len; i++) {
        g_auto(GStrv) words = g_strsplit(((const Action *)actions->pdata[i])->name, " ", -1);
        if (words[first != NULL])
            offer(search, words[first != NULL]);
    }
}

static void offer_help_topics(Search *search) {
    if (search->arguments->operands->len < 2)
        offer_command_words(search, search->arguments->operands->pdata[0]);
}

static const struct {
    const char *placeholder;
    void (*offer)(Search *search);
    const char *action; // NULL for any
} sources[] = {
    {"BUNDLE", offer_bundles},
    {"PROGRAM", offer_programs},
    {"PROJECT", offer_projects},
    {"ID", offer_credentials},
    {"PIPELINE", offer_pipelines},
    {"SCHEDULE", offer_schedules},
    {"PEER", offer_peers},
    {"CAP", offer_capabilities},
    {"DURATION", offer_durations},
    {"PATH", offer_files},
    {"FILE", offer_files},
    {"DATA_DIR", offer_files},
    {"JSON", offer_json_files},
    {"KIND|PIPELINE_FILE", offer_runnables},
    {"KIND", offer_kinds, "schedule add"},
    {"KEY", offer_keys},
    {"VALUE", offer_key_values, "patch set"},
    {"VALUE", offer_refused_hosts, "grant"},
    {"VALUE", offer_declared_hosts, "deny"},
    {"VALUE", offer_grants, "revoke"},
    {"COMMAND", offer_help_topics},
};

// A placeholder in lower case lists its own choices.
static void offer_for(Search *search, const char *placeholder) {
    const Action *action = search->arguments->action;
    if (g_ascii_islower(*placeholder)) {
        g_auto(GStrv) choices = g_strsplit(placeholder, "|", -1);
        offer_all(search, (const char *const *)choices);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (g_str_equal(sources[i].placeholder, placeholder) &&
            (!sources[i].action || (action && g_str_equal(sources[i].action, action->name))))
            sources[i].offer(search);
}

static void offer_past(const Search *search, size_t length, const char *placeholder) {
    g_autofree char *lead = g_strdup_printf("%s%.*s", search->lead, (int)length, search->prefix);
    Search rest = *search;
    rest.lead = lead;
    rest.prefix += length;
    offer_for(&rest, placeholder);
}

// The placeholder of the option that `word` names, up to any "=". NULL for a switch or none.
static const char *placeholder_of(const Action *action, const char *word) {
    if (!g_str_has_prefix(word, "--"))
        return NULL;
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    const Option *lists[] = {action ? action->options : NULL, action ? action->handed_on : NULL,
                             global_options};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const Option *option = lists[i]; option && option->name; option++)
            if (g_str_equal(option->name, name))
                return option->value;
    return NULL;
}

// The placeholder of the value that the last word needs, or NULL.
static const char *awaited_value(const Search *search) {
    const Arguments *arguments = search->arguments;
    if (arguments->awaiting)
        return arguments->awaiting->value;
    const char *last = operand(search, arguments->operands->len - 1);
    bool hands_on = arguments->action && arguments->action->handed_on;
    return hands_on && !strchr(last, '=') ? placeholder_of(arguments->action, last) : NULL;
}

static void offer_options(Search *search, const Option *options) {
    for (const Option *option = options; option && option->name; option++) {
        g_autofree char *name = g_strconcat("--", option->name, NULL);
        if (option->repeats || !arguments_option(search->arguments, option->name))
            offer(search, name);
    }
}

static void offer_next(Search *search) {
    const Arguments *arguments = search->arguments;
    const Action *action = arguments->action;
    const char *awaited = awaited_value(search), *equals = strchr(search->prefix, '=');
    const char *joined = equals ? placeholder_of(action, search->prefix) : NULL;
    if (awaited) {
        offer_for(search, awaited);
    } else if (joined) {
        offer_past(search, equals + 1 - search->prefix, joined);
    } else if (*search->prefix == '-') {
        offer_options(search, action ? action->options : NULL);
        offer_options(search, action ? action->handed_on : NULL);
        offer_options(search, global_options);
    } else if (!action) {
        offer_command_words(search, arguments->unplaced);
    } else if (action->handed_on) {
        offer_options(search, action->handed_on);
    } else {
        g_autofree char *placeholder = action_placeholder(action, arguments->operands->len);
        if (placeholder)
            offer_for(search, placeholder);
        else
            offer_options(search, action->options);
    }
}

GStrv completer_match(const Completer *completer, const char *const *words, const char *prefix) {
    g_autoptr(Arguments) arguments = arguments_parse_partial(words);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    offer_next(&(Search){completer, arguments, "", prefix, found});
    g_ptr_array_sort(found, text_compare_elements);
    g_autoptr(GStrvBuilder) unique = g_strv_builder_new();
    for (guint i = 0; i < found->len; i++)
        if (i == 0 || !g_str_equal(found->pdata[i], found->pdata[i - 1]))
            g_strv_builder_add(unique, found->pdata[i]);
    return g_strv_builder_end(unique);
}
