// One bundle's own view: a row for each host, grant, capability and node, to act on.
#include <string.h>

#include "views/bundle.h"

typedef enum { PART_HOST, PART_GRANT, PART_CAPABILITY, PART_NODE } PartKind;

typedef struct {
    PartKind kind;
    const char *what, *name;
    const Grant *grant; // for a host, only where the operator named that very host
    union {
        const HostUse *use;
        Capability capability;
        const Node *node;
    };
} Part;

typedef struct {
    GArray *parts;
} Reach;

enum { WHAT, NAME, STANDING, USE };

static const Column columns[] = {
    [WHAT] = {"WHAT"},
    [NAME] = {"NAME", CELL_DOTTED, .min_width = 24},
    [STANDING] = {"STANDING"},
    [USE] = {"USE", .min_width = 12},
    {0},
};

static const Bundle *bundle_of(const View *view) {
    return view->main->reply;
}

static void open_reach(View *view) {
    ((Reach *)view->state)->parts = g_array_new(FALSE, FALSE, sizeof(Part));
}

static void close_reach(View *view) {
    g_array_unref(((Reach *)view->state)->parts);
}

static void ask(Source *source) {
    client_bundle(source->client, source->view->subject, source_receive, source);
}

static void add_part(GArray *parts, Part part) {
    g_array_append_val(parts, part);
}

static void add_hosts_and_grants(GArray *parts, const Bundle *bundle) {
    g_autoptr(GHashTable) unlisted = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < bundle->grants.count; i++)
        if (is_host_rule(&bundle->grants.items[i]))
            g_hash_table_insert(unlisted, (char *)bundle->grants.items[i].value,
                                (void *)&bundle->grants.items[i]);
    for (size_t i = 0; i < bundle->host_use.count; i++) {
        const HostUse *use = &bundle->host_use.items[i];
        add_part(parts, (Part){PART_HOST, "host", use->host,
                               g_hash_table_lookup(unlisted, use->host), .use = use});
        g_hash_table_remove(unlisted, use->host);
    }
    for (size_t i = 0; i < bundle->grants.count; i++) {
        const Grant *grant = &bundle->grants.items[i];
        if (is_host_rule(grant) ? g_hash_table_contains(unlisted, grant->value)
                                : !is_withholding(grant))
            add_part(parts, (Part){PART_GRANT, grant->kind, grant->value, grant});
    }
}

static void arrived(Source *source) {
    const Bundle *bundle = source->reply;
    GArray *parts = ((Reach *)source->view->state)->parts;
    g_array_set_size(parts, 0);
    add_hosts_and_grants(parts, bundle);
    for (Capability each = 0; each < CAPABILITY_COUNT; each++)
        if (bundle->capabilities.has[each] || bundle->withheld.has[each])
            add_part(parts, (Part){PART_CAPABILITY, "capability", capability_title(each),
                                   .capability = each});
    for (size_t i = 0; i < bundle->nodes.count; i++) {
        const Node *node = &bundle->nodes.items[i];
        add_part(parts, (Part){PART_NODE, "node", node->kind, .node = node});
    }
    view_set_array(source->view, parts->data, parts->len, sizeof(Part));
}

static char *id(const void *item) {
    const Part *part = item;
    return g_strjoin(" ", part->what, part->name, NULL);
}

static int64_t count_reasons(const Bundle *bundle, Capability capability) {
    int64_t count = 0;
    for (size_t i = 0; i < bundle->reasons.count; i++)
        count += bundle->reasons.items[i].capability == capability;
    return count;
}

static void cells(View *view, const void *item, Cells *row) {
    const Part *part = item;
    line_add(row->cell[WHAT], STYLE_DIM, part->what);
    line_add(row->cell[NAME], STYLE_STRONG, part->name);
    switch (part->kind) {
    case PART_HOST:
        add_host_standing(row->cell[STANDING], bundle_of(view), part->use, part->grant);
        add_host_traffic(row->cell[USE], view, part->use);
        row->rank[USE] = -(double)(part->use->calls + part->use->refused);
        break;
    case PART_GRANT:
        if (view_shows_zebflow(view))
            line_add(row->cell[STANDING], STYLE_WARNING, "unlimited");
        else
            add_rule_standing(row->cell[STANDING], part->grant);
        if (is_host_rule(part->grant) && strcmp(part->name, "*") == 0)
            line_add(row->cell[USE], STYLE_DANGER, "any public host");
        break;
    case PART_CAPABILITY:
        add_capability_standing(row->cell[STANDING], view, bundle_of(view), part->capability);
        if (bundle_of(view)->type == PACKAGE_BUNDLE)
            add_counted(row->cell[USE], STYLE_DIM, count_reasons(bundle_of(view), part->capability),
                        "node");
        break;
    case PART_NODE:
        line_add(row->cell[STANDING], STYLE_DIM, part->node->trigger ? "trigger" : NULL);
        line_add(row->cell[USE], STYLE_DIM, part->node->title);
        break;
    }
}

static void write_host(const View *view, const HostUse *use, Page *page) {
    static const char *const sentences[] = {
        [HOST_DECLARED] = "The author declared this host, and it was part of the consent.",
        [HOST_GRANTED] = "An operator's grant covers this host. The author did not declare it.",
        [HOST_DENIED] = "An operator's denial covers this host, whatever the author declared.",
        [HOST_UNDECLARED] = "The author did not declare this host.",
    };
    page_addf(page, STYLE_PLAIN, "%s", sentences[use->standing]);
    Line *traffic = line_new();
    add_host_traffic(traffic, view, use);
    page_field(page, "Traffic", traffic);
}

static void write_rule(const View *view, const Grant *rule, Page *page) {
    if (view_shows_zebflow(view)) {
        page_addf(page, STYLE_PLAIN, "Zebflow reads an empty host list as any public host.");
        return;
    }
    page_addf(page, STYLE_PLAIN, "An operator's rule, apart from what the author declared:");
    g_autofree char *command = command_text((const char *const[]){
        grant_effect_names[rule->effect], view->subject, rule->kind, rule->value, NULL});
    page_add(page, line_of(STYLE_ACCENT, command));
}

static void write_node(const Node *node, Page *page) {
    page_field_text(page, "Title", STYLE_PLAIN, node->title);
    Line *needs = line_new();
    add_capabilities(needs, STYLE_PLAIN, node->capabilities);
    page_field(page, "Needs", needs);
    page_field_joined(page, "Hooks", STYLE_PLAIN, node->hooks);
    page_gap(page);
    page_add(page, line_of(STYLE_ACCENT, node->example));
}

static void detail(View *view, const void *item, Page *page) {
    const Part *part = item;
    Line *title = line_new();
    line_addf(title, STYLE_DIM, "%s ", part->what);
    line_add(title, STYLE_STRONG, part->name);
    page_title(page, title);
    switch (part->kind) {
    case PART_HOST:
        write_host(view, part->use, page);
        break;
    case PART_GRANT:
        write_rule(view, part->grant, page);
        break;
    case PART_CAPABILITY:
        page_addf(page, STYLE_PLAIN, "It %s.", capability_meaning(part->capability));
        write_reason_tree(bundle_of(view)->reasons, part->capability, view->subject, page);
        break;
    case PART_NODE:
        write_node(part->node, page);
        break;
    }
}

static void write_heading(View *view, Page *page) {
    const Bundle *bundle = bundle_of(view);
    page_title(page, package_title(bundle->name, bundle->version, bundle->digest));
    bundle_write_state(bundle, page);
}

static void banner(View *view, Page *page, G_GNUC_UNUSED int max_lines) {
    write_heading(view, page);
}

static void status(View *view, Line *line) {
    add_counted(line, STYLE_DIM, (int64_t)bundle_of(view)->hosts.count, "declared host");
    if (view_shows_zebflow(view))
        return;
    add_separator(line);
    add_counted(line, STYLE_DIM, (int64_t)bundle_of(view)->grants.count, "operator rule");
}

static void empty(G_GNUC_UNUSED View *view, Page *page) {
    page_addf(page, STYLE_STRONG, "It has no host, no capability and no node.");
}

static Change change_to(const View *view, ChangeOp op, const Part *part) {
    bool is_capability = part->kind == PART_CAPABILITY;
    return (Change){op, .bundle = view->subject, .kind = op == CHANGE_WITHHOLD ? NULL : part->what,
                    .value = is_capability ? capability_names[part->capability] : part->name};
}

static bool is_operators(const View *view, const Part *part) {
    return part->kind == PART_CAPABILITY ? bundle_of(view)->withheld.has[part->capability]
                                         : part->grant != NULL;
}

static Outcome revoke_rule(View *view, const void *item) {
    if (!is_operators(view, item))
        return outcome_notice("No grant, denial or withholding names just this.");
    Change change = change_to(view, CHANGE_REVOKE, item);
    return outcome_stage(&change);
}

// By the operator's own rule, which can be lifted.
static bool is_shut(const View *view, const Part *part) {
    return part->grant ? part->grant->effect == EFFECT_DENY : is_operators(view, part);
}

static Outcome allow(View *view, const void *item) {
    const Part *part = item;
    if (is_shut(view, part))
        return revoke_rule(view, part);
    if (part->kind == PART_HOST && part->use->standing == HOST_DENIED)
        return outcome_notice("A wider denial covers it, and beats any grant. Revoke that first.");
    if (part->kind != PART_HOST || part->use->standing != HOST_UNDECLARED)
        return outcome_notice("That is allowed already.");
    Change change = change_to(view, CHANGE_GRANT, part);
    return outcome_stage(&change);
}

static Outcome allow_for_a_time(View *view, const void *item) {
    const Part *part = item;
    if (part->kind != PART_GRANT &&
        (part->kind != PART_HOST || part->use->standing == HOST_DECLARED))
        return outcome_notice("Select a host that is not declared, or a grant.");
    Change change = change_to(view, CHANGE_GRANT, part);
    return outcome_stage_for_a_time(view, (ChangeList){&change, 1});
}

static Outcome forbid(View *view, const void *item) {
    const Part *part = item;
    if (part->kind == PART_NODE)
        return outcome_notice("Select a host to deny, or a capability to withhold.");
    if (part->kind == PART_GRANT)
        return part->grant->effect == EFFECT_GRANT ? revoke_rule(view, part)
                                                   : outcome_notice("That is denied already.");
    Change change = change_to(view, part->kind == PART_HOST ? CHANGE_DENY : CHANGE_WITHHOLD, part);
    return outcome_stage(&change);
}

static Outcome show_refusals(View *view, const void *item) {
    const Part *part = item;
    const char *field = view->main->reply ? bundle_filter_field(view->main->reply) : "bundle";
    if (!part || part->kind != PART_HOST)
        return outcome_refusals(field, view->subject);
    g_autofree char *filter = g_strdup_printf("%s:%s host:%s", field, view->subject, part->name);
    return outcome_open(&refusals_view, NULL, filter);
}

static Outcome review(View *view, G_GNUC_UNUSED const void *item) {
    return outcome_open(&review_view, view->subject, NULL);
}

static Outcome grant(View *view, G_GNUC_UNUSED const void *item) {
    return OUTCOME_PROMPT_FOR("grant", view->subject);
}

static Outcome suspend(View *view, G_GNUC_UNUSED const void *item) {
    return bundle_of(view) ? bundle_toggle_suspension(bundle_of(view))
                           : outcome_notice("There is no bundle here to suspend.");
}

static const Verb verbs[] = {
    {"fix", "allow", "Stage a grant of this host, or lift its denial", allow, .changes = true},
    {"fix-for", "for 10m", "Grant it for ten minutes; again for longer", allow_for_a_time,
     .changes = true},
    {"deny", "deny", "Stage a denial of this host, or withhold this capability", forbid,
     .changes = true},
    {"remove", "revoke", "Stage the revoking of this grant or denial", revoke_rule,
     .changes = true},
    {"refusals", "refusals", "Show what it was refused", show_refusals, .without_row = true},
    {"review", NULL, "Read its review and its scripts", review, .without_row = true},
    {"add", NULL, "Grant it something else", grant, .changes = true, .without_row = true},
    {"suspend", NULL, "Stage its suspension, or resume it", suspend, .changes = true,
     .without_row = true},
    UNDO_VERB(NULL),
    {0},
};

static const ViewOps ops = {
    .source = {.ask = ask,
               .arrived = arrived,
               .topics = ON(TOPIC_POLICY) | ON(TOPIC_REFUSALS) | ON(TOPIC_ACTIVITY),
               .spacing_ms = 250},
    .state_size = sizeof(Reach),
    .open = open_reach,
    .close = close_reach,
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .banner = banner,
    .footer = write_heading,
    .empty = empty,
    .status = status,
};

const ViewClass bundle_view = {"bundle",
                               "Bundle",
                               "What can this bundle reach, and who allowed it?",
                               VIEW_LIST,
                               .needs_subject = true,
                               .needs_summary = true,
                               .verbs = verbs,
                               .ops = &ops};
