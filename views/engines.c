// The overview of all named engines. Each has its own client, so a dead one delays no other.
#include <string.h>

#include "views/ops.h"

typedef struct {
    View *view;
    const Pair *name_and_address;
    Client *client;
    Error *error; // why there is no client
    Source *version, *summary;
} Watched;

typedef struct {
    Watched *engines;
} Engines;

enum { NAME, LINK, ROLE, BUNDLES, REFUSALS, GAPS, ADDRESS };

static const Column columns[] = {
    [NAME] = {"ENGINE", .min_width = 18},
    [LINK] = {"LINK"},
    [ROLE] = {"ROLE", .optional = 1},
    [BUNDLES] = {"BUNDLES", CELL_NUMBER},
    [REFUSALS] = {"REFUSALS", CELL_NUMBER},
    [GAPS] = {"GAPS", CELL_NUMBER},
    [ADDRESS] = {"ADDRESS", .min_width = 14, .optional = 2},
    {0},
};

static void on_notice(void *data, Topic topic, bool ours) {
    Watched *engine = data;
    bool lost = client_link(engine->client)->state != LINK_LIVE;
    if (!lost && (ours || topic == TOPIC_LINK)) {
        source_notify(engine->version, topic);
        source_notify(engine->summary, topic);
    }
    if (topic == TOPIC_LINK)
        view_changed(engine->view);
}

static void rearrange(Source *source) {
    view_arrange(source->view);
}

static Source *add_source(Watched *engine, const SourceOps *ops) {
    Source *source = source_new(ops, engine->view, engine->client);
    g_ptr_array_add(engine->view->sources, source);
    return source;
}

static void watch(Watched *engine) {
    static const SourceOps version = {client_version, .arrived = rearrange,
                                      .topics = ON(TOPIC_LINK)};
    static const SourceOps summary = {client_summary, .arrived = rearrange,
                                      .topics = ON(TOPIC_POLICY) | ON(TOPIC_REFUSALS),
                                      .spacing_ms = 500};
    const Pair *named = engine->name_and_address;
    engine->client = client_new(client_loop(engine->view->host.client), named->name, named->value,
                                &engine->error);
    if (!engine->client)
        return;
    if (strcmp(named->name, client_name(engine->view->host.client)) == 0)
        client_set_project(engine->client, client_project(engine->view->host.client));
    engine->version = add_source(engine, &version);
    engine->summary = add_source(engine, &summary);
    client_watch(engine->client, on_notice, engine);
}

static void open_engines(View *view) {
    PairList named = view->host.engines;
    Watched *engines = ((Engines *)view->state)->engines = g_new0(Watched, named.count);
    for (size_t i = 0; i < named.count; i++) {
        engines[i] = (Watched){view, &named.items[i]};
        watch(&engines[i]);
    }
    view_set_array(view, engines, named.count, sizeof *engines);
}

static void close_engines(View *view) {
    for (guint i = 0; i < view->items->len; i++) {
        Watched *engine = view->items->pdata[i];
        g_clear_pointer(&engine->client, client_free);
        g_clear_pointer(&engine->error, error_free);
    }
    g_free(((Engines *)view->state)->engines);
}

static void refresh(View *view) {
    for (guint i = 0; i < view->sources->len; i++)
        if (((Source *)view->sources->pdata[i])->client != view->host.client)
            source_restart(view->sources->pdata[i]);
}

static char *id(const void *item) {
    return g_strdup(((const Watched *)item)->name_and_address->name);
}

// Why it does not answer, or NULL.
static const Error *problem_of(const Watched *engine) {
    if (!engine->client)
        return engine->error;
    const Link *link = client_link(engine->client);
    return link->state == LINK_LOST ? link->problem : engine->summary->error;
}

static void add_link(Line *line, const Watched *engine) {
    const Error *problem = problem_of(engine);
    if (problem)
        line_add(line, STYLE_DANGER, problem->kind == ERROR_UNREACHABLE ? "DOWN" : "FAILING");
    else if (engine->summary->reply)
        line_add(line, STYLE_GOOD, "live");
    else
        line_add(line, STYLE_DIM, "connecting");
}

static void cells(View *view, const void *item, Cells *row) {
    const Watched *engine = item;
    const Pair *named = engine->name_and_address;
    line_add(row->cell[NAME], STYLE_STRONG, named->name);
    if (!view->printed && strcmp(named->name, client_name(view->host.client)) == 0)
        line_add(row->cell[NAME], STYLE_ACCENT, " (current)");
    add_link(row->cell[LINK], engine);
    line_add(row->cell[ADDRESS], STYLE_DIM, or_else(named->value, "this machine"));
    if (problem_of(engine))
        return;
    const Version *version = engine->version->reply;
    const Summary *summary = engine->summary->reply;
    if (version)
        line_add(row->cell[ROLE], STYLE_PLAIN, role_names[version->role]);
    if (summary) {
        cells_count(row, BUNDLES, STYLE_PLAIN, summary->bundles);
        cells_count(row, REFUSALS, STYLE_DANGER, summary->refusals);
        cells_count(row, GAPS, STYLE_WARNING, summary->gaps_open);
    }
}

static void write_version(const Version *version, Page *page) {
    page_field_text(page, "Version", STYLE_PLAIN, version->version);
    Line *started = line_new();
    add_date_and_time(started, STYLE_PLAIN, version->started);
    page_field(page, "Started", started);
    page_field_text(page, "Private net", version->private_net ? STYLE_WARNING : STYLE_PLAIN,
                    version->private_net ? "rules may open private addresses" : "closed");
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const Watched *engine = item;
    Line *title = line_of(STYLE_STRONG, engine->name_and_address->name);
    add_separator(title);
    add_link(title, engine);
    page_title(page, title);
    page_field_text(page, "Address", STYLE_PLAIN, engine->name_and_address->value);
    if (problem_of(engine)) {
        page_field_text(page, "Problem", STYLE_DANGER, problem_of(engine)->message);
        return;
    }
    const Summary *summary = engine->summary->reply;
    if (summary) {
        page_field_text(page, "Counts of", STYLE_PLAIN, summary->project);
        page_field_list(page, "Notice", STYLE_WARNING, summary->notices);
    }
    if (engine->version->reply)
        write_version(engine->version->reply, page);
}

static void empty(G_GNUC_UNUSED View *view, Page *page) {
    page_addf(page, STYLE_STRONG, "No engine has a name.");
    page_suggest(page, "Add a line to your cordonrc", "engine NAME https://HOST:PORT");
}

static Outcome switch_to(G_GNUC_UNUSED View *view, const void *item) {
    return (Outcome){OUTCOME_ENGINE, .subject = id(item)};
}

static const Verb verbs[] = {
    {"open", "switch", "Switch to it", switch_to},
    {0},
};

static const ViewOps ops = {
    .state_size = sizeof(Engines),
    .open = open_engines,
    .close = close_engines,
    .refresh = refresh,
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .empty = empty,
    .noun = "engine",
};

const ViewClass engines_view = {"engines", "Engines",      "How are all my engines doing?",
                                VIEW_LIST, .verbs = verbs, .ops = &ops};
