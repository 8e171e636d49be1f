// The Running view: programs under `cordon exec`, and their connections through the gate.
#include <inttypes.h>

#include "views/ops.h"

enum { MOST_HOSTS_IN_ROW = 3 };

enum { PROGRAM, PID, STARTED, CONNECTIONS, HOSTS };

static const Column columns[] = {
    [PROGRAM] = {"PROGRAM", .min_width = 14},
    [PID] = {"PID", CELL_NUMBER},
    [STARTED] = {"STARTED"},
    [CONNECTIONS] = {"OPEN", CELL_NUMBER},
    [HOSTS] = {"CONNECTED TO", .min_width = 20},
    {0},
};

static void arrived(Source *source) {
    VIEW_SET_LIST(source->view, *(const RunningList *)source->reply);
}

static char *id(const void *item) {
    return g_strdup(((const Running *)item)->id);
}

static void add_destination(Line *line, const Connection *connection) {
    line_addf(line, STYLE_PLAIN, "%s:%" PRId64, connection->host, connection->port);
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const Running *running = item;
    line_add(row->cell[PROGRAM], STYLE_STRONG, running->bundle);
    line_addf(row->cell[PID], STYLE_DIM, "%" PRId64, running->pid);
    add_time(row->cell[STARTED], STYLE_PLAIN, running->started);
    cells_count(row, CONNECTIONS, STYLE_PLAIN, (int64_t)running->connections.count);
    for (size_t i = 0; i < MIN(running->connections.count, MOST_HOSTS_IN_ROW); i++) {
        line_add(row->cell[HOSTS], STYLE_PLAIN, i ? ", " : "");
        add_destination(row->cell[HOSTS], &running->connections.items[i]);
    }
    add_more(row->cell[HOSTS], MOST_HOSTS_IN_ROW, running->connections.count);
    row->rank[PID] = (double)running->pid;
    row->rank[STARTED] = (double)running->started;
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const Running *running = item;
    Line *title = line_of(STYLE_STRONG, running->bundle);
    line_addf(title, STYLE_DIM, "%spid %" PRId64, glyphs()->separator, running->pid);
    page_title(page, title);
    if (running->connections.count == 0)
        page_addf(page, STYLE_DIM, "It has no connection open.");
    for (size_t i = 0; i < running->connections.count; i++) {
        const Connection *connection = &running->connections.items[i];
        Line *line = line_new();
        add_destination(line, connection);
        line_addf(line, STYLE_DIM, "  %s sent, %s received, since ",
                  text_size(connection->sent).text, text_size(connection->received).text);
        add_time(line, STYLE_DIM, connection->opened);
        page_add(page, line);
    }
}

static void empty(G_GNUC_UNUSED View *view, Page *page) {
    page_addf(page, STYLE_STRONG, "No program is running.");
    page_suggest(page, "Start an installed one from a shell", "cordon exec NAME");
}

static Outcome open_program(G_GNUC_UNUSED View *view, const void *item) {
    return outcome_open(&bundle_view, ((const Running *)item)->bundle, NULL);
}

static Outcome show_refusals(G_GNUC_UNUSED View *view, const void *item) {
    return outcome_refusals("bundle", ((const Running *)item)->bundle);
}

static Outcome suspend(G_GNUC_UNUSED View *view, const void *item) {
    return outcome_apply(&(Change){CHANGE_SUSPEND, .bundle = ((const Running *)item)->bundle});
}

static const Verb verbs[] = {
    {"open", "open", "Its hosts and grants", open_program},
    {"refusals", "refusals", "Show what it was refused", show_refusals},
    {"suspend", "suspend", "Suspend it, which closes its connections", suspend, .changes = true},
    {0},
};

static const ViewOps ops = {
    .source = {.fetch = client_running,
               .arrived = arrived,
               .topics = ON(TOPIC_POLICY) | ON(TOPIC_ACTIVITY),
               .spacing_ms = 250},
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .empty = empty,
    .noun = "program",
};

const ViewClass running_view = {
    "running", "Running",      "Which programs run, and whom do they talk to?",
    VIEW_LIST, .verbs = verbs, .ops = &ops};
