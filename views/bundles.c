// The Bundles view: what each installed bundle can reach.
#include <string.h>

#include "base/clock.h"
#include "views/bundle.h"

enum { SPARK_WIDTH = 4, COUNT_WIDTH = 4, MOST_HOSTS_IN_ROW = 3, MOST_IN_DETAIL = 5 };

enum { NAME, VERSION, STATE, CAPABILITIES, HOSTS, REFUSED, GAPS };

static const Column columns[] = {
    [NAME] = {"BUNDLE", .min_width = 12},
    [VERSION] = {"VERSION", .min_width = 7, .optional = 2},
    [STATE] = {"STATE", .optional = 1},
    [CAPABILITIES] = {"NET FS DB CRED PROC"},
    [HOSTS] = {"DECLARED HOSTS", CELL_DOTTED, .min_width = 15},
    [REFUSED] = {"REFUSED", CELL_NUMBER},
    [GAPS] = {"GAPS", CELL_NUMBER, .optional = 1},
    {0},
};

// A refusal changes one row, so in a flood only the bundles that were lately refused are fetched.
// The whole list follows within a minute, well before they stop counting as such.
#define LATELY "2m"

typedef struct {
    Source *lately;
} State;

static void arrived(Source *source) {
    const BundleList *bundles = source->reply;
    VIEW_SET_LIST(source->view, *bundles);
    for (size_t i = 0; i < bundles->count; i++)
        view_keep_moving(source->view, bundles->items[i].spark);

    // What it holds or awaits may be older than this list, or newer.
    Source *lately = ((State *)source->view->state)->lately;
    bool stirred = lately->reply || lately->busy || lately->rest;
    source_reset(lately);
    if (stirred)
        source_fetch(lately);
}

static void ask_lately(Source *source) {
    client_bundles_refused(source->client, LATELY, source_receive, source);
}

// Both lists are in order of name.
static void lately_arrived(Source *source) {
    View *view = source->view;
    const BundleList *all = view->main->reply, *lately = source->reply;
    if (!all)
        return;
    GPtrArray *items = g_ptr_array_sized_new(all->count);
    for (size_t i = 0, next = 0; i < all->count; i++) {
        const Bundle *bundle = &all->items[i];
        while (next < lately->count && strcmp(lately->items[next].name, bundle->name) <= 0)
            if (g_str_equal(lately->items[next++].name, bundle->name))
                bundle = &lately->items[next - 1];
        g_ptr_array_add(items, (void *)bundle);
    }
    view_revise_items(view, items);
}

static void open_view(View *view) {
    static const SourceOps lately = {.ask = ask_lately,
                                     .arrived = lately_arrived,
                                     .topics = ON(TOPIC_REFUSALS),
                                     .spacing_ms = 250};
    ((State *)view->state)->lately = view_add_source(view, &lately);
}

static void notify(View *view, Topic topic) {
    source_notify(view->main, topic);
    source_notify(((State *)view->state)->lately, topic);
    if (topic == TOPIC_REFUSALS)
        source_expire(view->main, MS_PER_MINUTE);
}

static char *id(const void *item) {
    return g_strdup(((const Bundle *)item)->name);
}

static void add_state(Line *line, const Bundle *bundle) {
    if (bundle->state != BUNDLE_ACTIVE) {
        line_add(line, STYLE_DANGER, bundle_state_names[bundle->state]);
    } else if (bundle->breaker_until > clock_wall_ms()) {
        line_add(line, STYLE_DANGER, "breaker ");
        add_countdown(line, bundle->breaker_until);
    }
}

// One mark under each word of the column's title. Returns how many it holds.
static int add_capability_marks(Line *line, const Bundle *bundle) {
    static const int positions[CAPABILITY_COUNT] = {1, 4, 7, 11, 16};
    int held = 0;
    for (int i = 0; i < CAPABILITY_COUNT; i++) {
        line_pad(line, positions[i]);
        if (bundle->withheld.has[i])
            line_add(line, STYLE_ACCENT, "x");
        else if (bundle->capabilities.has[i])
            line_add(line, STYLE_PLAIN, glyphs()->yes);
        else
            line_add(line, STYLE_DIM, glyphs()->no);
        held += bundle->capabilities.has[i];
    }
    return held;
}

static size_t count_granted_hosts(const Bundle *bundle) {
    size_t granted = 0;
    for (size_t i = 0; i < bundle->grants.count; i++)
        granted += bundle->grants.items[i].effect == EFFECT_GRANT &&
                   is_host_rule(&bundle->grants.items[i]);
    return granted;
}

// One host and a count of the rest, since a list cut short could end in half of a name.
static Line *brief_hosts(const Bundle *bundle, size_t granted) {
    Line *line = line_of(STYLE_PLAIN, bundle->hosts.items[0]);
    size_t others = bundle->hosts.count - 1 + granted;
    if (others > 0)
        line_addf(line, granted ? STYLE_ACCENT : STYLE_DIM, " +%zu", others);
    return line;
}

static void fill_hosts(Cells *row, const Bundle *bundle, size_t most) {
    Line *line = row->cell[HOSTS];
    size_t shown = MIN(bundle->hosts.count, most), granted = count_granted_hosts(bundle);
    if (bundle->any_host && bundle->capabilities.has[CAPABILITY_NETWORK]) {
        line_add(line, STYLE_DANGER, "ANY PUBLIC HOST");
        return;
    }
    if (shown == 0)
        line_add(line, STYLE_DIM, bundle->wasm && !granted ? "none (WASM)" : "none");
    else
        add_list(line, STYLE_PLAIN, (Strings){bundle->hosts.items, shown});
    if (bundle->hosts.count > shown)
        line_addf(line, STYLE_DIM, ", %zu more", bundle->hosts.count - shown);
    if (granted > 0)
        line_addf(line, STYLE_ACCENT, " +%zu granted", granted);
    if (shown > 0)
        row->brief[HOSTS] = brief_hosts(bundle, granted);
}

// What the row shows only as a mark or a count.
static Line *unseen_words(const Bundle *bundle) {
    Line *line = line_new();
    add_list(line, STYLE_PLAIN, bundle->hosts);
    for (size_t i = 0; i < bundle->grants.count; i++)
        if (bundle->grants.items[i].effect == EFFECT_GRANT)
            line_addf(line, STYLE_PLAIN, " %s", bundle->grants.items[i].value);
    for (Capability capability = 0; capability < CAPABILITY_COUNT; capability++)
        if (bundle->capabilities.has[capability])
            line_addf(line, STYLE_PLAIN, " %s", capability_names[capability]);
    for (size_t i = 0; i < bundle->gaps.count; i++)
        line_addf(line, STYLE_PLAIN, " %s", bundle->gaps.items[i]);
    return line;
}

static void add_refused(Line *line, const Bundle *bundle) {
    NumberText count = compact_count(bundle->refused);
    add_sparkline(line, bundle->spark, SPARK_WIDTH);
    line_addf(line, bundle->refused ? STYLE_DANGER : STYLE_DIM, " %*s", COUNT_WIDTH, count.text);
}

static void cells(View *view, const void *item, Cells *row) {
    const Bundle *bundle = item;
    line_add(row->cell[NAME], STYLE_STRONG, bundle->name);
    line_add(row->cell[VERSION], STYLE_PLAIN, bundle->version);
    add_state(row->cell[STATE], bundle);
    row->rank[STATE] = row->cell[STATE]->width == 0;
    row->rank[CAPABILITIES] = -add_capability_marks(row->cell[CAPABILITIES], bundle);
    fill_hosts(row, bundle, view->printed ? SIZE_MAX : MOST_HOSTS_IN_ROW);
    add_refused(row->cell[REFUSED], bundle);
    row->rank[REFUSED] = (double)bundle->refused;
    cells_count(row, GAPS, STYLE_WARNING, (int64_t)bundle->gaps.count);
    if (view->filter)
        row->unseen = unseen_words(bundle);
}

// What was refused comes first, since that is what needs a decision.
static int compare_use(const void *left, const void *right) {
    const HostUse *a = *(const HostUse *const *)left, *b = *(const HostUse *const *)right;
    return (a->refused < b->refused) - (a->refused > b->refused);
}

static void write_hosts(const View *view, const Bundle *bundle, Page *page) {
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    for (size_t i = 0; i < bundle->host_use.count; i++)
        g_ptr_array_add(uses, (void *)&bundle->host_use.items[i]);
    g_ptr_array_sort(uses, compare_use);
    guint shown = MIN(uses->len, MOST_IN_DETAIL);
    int host_width = 0;
    for (guint i = 0; i < shown; i++)
        host_width = MAX(host_width, (int)strlen(((const HostUse *)uses->pdata[i])->host));

    const char *label = "Hosts";
    bool networked = bundle->capabilities.has[CAPABILITY_NETWORK];
    if (networked && bundle->any_host)
        page_field_text(page, g_steal_pointer(&label), STYLE_DANGER,
                        "it may reach any public host");
    else if (networked && bundle->hosts.count == 0)
        page_field_text(page, g_steal_pointer(&label), STYLE_PLAIN,
                        "it declares none, so it reaches only what you grant");
    for (guint i = 0; i < shown; i++) {
        const HostUse *use = uses->pdata[i];
        Line *line = line_of(STYLE_PLAIN, use->host);
        line_pad(line, MIN(host_width, page->width / 3));
        line_add(line, STYLE_PLAIN, "  ");
        int start = line->width;
        add_host_standing(line, bundle, use, bundle_rule(bundle, "host", use->host));
        line_pad(line, MAX(start + (int)sizeof "declared", line->width + 1) + 1);
        add_host_traffic(line, view, use);
        page_field(page, g_steal_pointer(&label), line);
    }
    // Of a flood of different hosts, the engine lists only the first.
    if (uses->len > shown)
        page_field_text(page, NULL, STYLE_DIM, "and more: open the bundle to list them");
}

static void write_capability(const View *view, const Bundle *bundle, Capability capability,
                             Page *page) {
    Line *line = line_new();
    add_capability_standing(line, view, bundle, capability);
    line_add(line, STYLE_PLAIN, "  ");
    add_first_reason(line, bundle->reasons, capability, bundle->name);
    page_field(page, capability_title(capability), line);
}

static void write_other_grants(const Bundle *bundle, Page *page) {
    size_t count = 0;
    for (size_t i = 0; i < bundle->grants.count; i++) {
        const Grant *grant = &bundle->grants.items[i];
        if (is_host_rule(grant) || is_withholding(grant) || count++ >= MOST_IN_DETAIL)
            continue;
        Line *line = line_new();
        line_addf(line, STYLE_PLAIN, "%s %s  ", grant->kind, grant->value);
        add_rule_standing(line, grant);
        page_field(page, count == 1 ? "Rules" : NULL, line);
    }
    if (count > MOST_IN_DETAIL)
        page_field(page, NULL, more_line(count - MOST_IN_DETAIL));
}

static void write_examples(const Bundle *bundle, Page *page) {
    for (size_t i = 0; i < MIN(bundle->nodes.count, MOST_IN_DETAIL); i++)
        page_field_text(page, i == 0 ? "Run" : NULL, STYLE_ACCENT, bundle->nodes.items[i].example);
    if (bundle->nodes.count > MOST_IN_DETAIL)
        page_field(page, NULL, more_line(bundle->nodes.count - MOST_IN_DETAIL));
}

static void write_consent(const Bundle *bundle, Page *page) {
    Line *line = line_new();
    add_date_and_time(line, STYLE_PLAIN, bundle->consented);
    line_addf(line, STYLE_PLAIN, " by %s", bundle->consented_by);
    if (bundle->platform)
        line_add(line, STYLE_WARNING, ", with platform scope");
    page_field(page, "Consented", line);
}

static void detail(View *view, const void *item, Page *page) {
    // The list holds no reasons and no traffic, so they follow in a moment.
    const Bundle *whole = view_about(view, ((const Bundle *)item)->name);
    const Bundle *bundle = whole ? whole : item;
    Line *title = package_title(bundle->name, bundle->version, bundle->digest);
    if (bundle->type == PACKAGE_PROGRAM)
        line_addf(title, STYLE_DIM, "%sprogram", glyphs()->separator);
    page_title(page, title);
    bundle_write_state(bundle, page);
    write_hosts(view, bundle, page);
    bool any = false;
    for (Capability capability = 0; capability < CAPABILITY_COUNT; capability++)
        if (bundle->capabilities.has[capability] || bundle->withheld.has[capability]) {
            write_capability(view, bundle, capability, page);
            any = true;
        }
    if (!any)
        page_addf(page, STYLE_GOOD, "It has no capability: it can only compute on its input.");
    write_other_grants(bundle, page);
    page_field_joined(page, "Open gaps", STYLE_WARNING, bundle->gaps);
    if (!view_shows_zebflow(view))
        write_consent(bundle, page);
    page_field_text(page, "About", STYLE_DIM, or_else(bundle->description, bundle->title));
    if (whole)
        write_examples(whole, page);
}

static void empty(G_GNUC_UNUSED View *view, Page *page) {
    page_addf(page, STYLE_STRONG, "No bundles are installed in this project.");
    page_suggest(page, "Review a package, and install it if you agree", "install PATH");
}

static Outcome open_bundle(G_GNUC_UNUSED View *view, const void *item) {
    return outcome_open(&bundle_view, ((const Bundle *)item)->name, NULL);
}

static Outcome show_refusals(G_GNUC_UNUSED View *view, const void *item) {
    return outcome_refusals(bundle_filter_field(item), ((const Bundle *)item)->name);
}

static Outcome install(View *view, G_GNUC_UNUSED const void *item) {
    const Summary *summary = view_summary(view);
    return summary && summary->inbox > 0 ? outcome_open(&inbox_view, NULL, NULL)
                                         : OUTCOME_PROMPT_FOR("review");
}

static Outcome review(G_GNUC_UNUSED View *view, const void *item) {
    return outcome_open(&review_view, ((const Bundle *)item)->name, NULL);
}

static Outcome grant(G_GNUC_UNUSED View *view, const void *item) {
    return OUTCOME_PROMPT_FOR("grant", ((const Bundle *)item)->name, "host");
}

static Outcome suspend(G_GNUC_UNUSED View *view, const void *item) {
    return bundle_toggle_suspension(item);
}

static Outcome remove_bundle(G_GNUC_UNUSED View *view, const void *item) {
    return outcome_apply(&(Change){CHANGE_REMOVE, .bundle = ((const Bundle *)item)->name});
}

static const Verb verbs[] = {
    {"open", "open", "Its hosts, grants, capabilities and nodes", open_bundle},
    {"refusals", "refusals", "Show what it was refused", show_refusals},
    {"install", "install", "Review a package or an upgrade, then install it", install,
     .without_row = true},
    {"review", "review", "Read its review and its scripts", review},
    {"add", NULL, "Grant it a host", grant, .changes = true},
    {"suspend", NULL, "Stage its suspension, or resume it", suspend, .changes = true},
    {"remove", NULL, "Remove it", remove_bundle, .changes = true},
    UNDO_VERB(NULL),
    {0},
};

static const ViewOps ops = {
    .source = {.fetch = client_bundles, .arrived = arrived, .topics = ON(TOPIC_POLICY)},
    .about = {.ask = ask_about_bundle,
              .topics = ON(TOPIC_POLICY) | ON(TOPIC_REFUSALS) | ON(TOPIC_ACTIVITY),
              .spacing_ms = 250},
    .state_size = sizeof(State),
    .open = open_view,
    .notify = notify,
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .empty = empty,
    .empty_in_zebflow =
        {"No bundle was found in this Zebflow project.",
         "Those that are compiled into Zebflow are not on disk, so they are not listed."},
    .noun = "bundle",
};

const ViewClass bundles_view = {
    "bundles",      "Bundles",  "What can each bundle reach?", VIEW_LIST, .needs_summary = true,
    .verbs = verbs, .ops = &ops};
