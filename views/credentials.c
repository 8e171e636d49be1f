// The Credentials view: which secrets are stored, and where each may go. It never has a value.
#include "views/ops.h"

enum { NAME, KIND, HOSTS, SECRETS };

static const Column columns[] = {
    [NAME] = {"CREDENTIAL", .min_width = 14},
    [KIND] = {"KIND", .min_width = 12},
    [HOSTS] = {"SENT ONLY TO", .min_width = 20},
    [SECRETS] = {"SECRET FIELDS", .min_width = 13},
    {0},
};

static void arrived(Source *source) {
    VIEW_SET_LIST(source->view, *(const CredentialList *)source->reply);
}

static char *id(const void *item) {
    return g_strdup(((const Credential *)item)->name);
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const Credential *credential = item;
    line_add(row->cell[NAME], STYLE_STRONG, credential->name);
    line_add(row->cell[KIND], STYLE_PLAIN, credential->kind);
    add_list(row->cell[HOSTS], STYLE_PLAIN, credential->hosts);
    add_list(row->cell[SECRETS], STYLE_DIM, credential->secrets);
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const Credential *credential = item;
    page_title(page, line_of(STYLE_STRONG, credential->name));
    page_field_text(page, "Kind", STYLE_PLAIN, credential->kind);
    page_field_joined(page, "Hosts", STYLE_PLAIN, credential->hosts);
    page_field_joined(page, "Secret", STYLE_PLAIN, credential->secrets);
    for (size_t i = 0; i < credential->fields.count; i++) {
        const Pair *field = &credential->fields.items[i];
        Line *line = line_new();
        line_addf(line, STYLE_PLAIN, "%s = %s", field->name, field->value);
        page_field(page, i == 0 ? "Not secret" : NULL, line);
    }
}

static void empty(G_GNUC_UNUSED View *view, Page *page) {
    page_addf(page, STYLE_STRONG, "No credentials are stored in this project.");
    page_suggest(page, "Store a secret, bound to the hosts that it belongs to",
                 "credential set ID --kind KIND --host HOST --secret FIELD");
}

static Outcome add(G_GNUC_UNUSED View *view, G_GNUC_UNUSED const void *item) {
    return OUTCOME_PROMPT_FOR("credential", "set");
}

static Outcome edit(G_GNUC_UNUSED View *view, const void *item) {
    return OUTCOME_PROMPT_FOR("credential", "set", ((const Credential *)item)->name);
}

static Outcome remove_credential(G_GNUC_UNUSED View *view, const void *item) {
    return outcome_apply(
        &(Change){CHANGE_CREDENTIAL_REMOVE, .name = ((const Credential *)item)->name});
}

static const Verb verbs[] = {
    {"add", "add", "Store a credential", add, .changes = true, .without_row = true},
    {"open", "edit", "Change its hosts or values; what you leave out stays", edit, .changes = true},
    {"remove", "remove", "Remove it", remove_credential, .changes = true},
    {0},
};

static const ViewOps ops = {
    .source = {.fetch = client_credentials, .arrived = arrived, .topics = ON(TOPIC_POLICY)},
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .empty = empty,
    .empty_in_zebflow = {"cordon does not read a Zebflow project's credentials.",
                         "See and change them in Zebflow."},
    .noun = "credential",
};

const ViewClass credentials_view = {
    "credentials",  "Credentials", "Where may each secret go?", VIEW_LIST, .needs_summary = true,
    .verbs = verbs, .ops = &ops};
