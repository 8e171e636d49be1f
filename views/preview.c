// What a confirmation says: the diff, then what it opens, what it stops, and what it would have
// done.
#include <string.h>

#include "views/render.h"
#include "views/review.h"

enum { LABEL_WIDTH = 8, MOST_REPLAYED_HOSTS = 6, MOST_NODES_NAMED = 8 };

static bool is_op(const PreviewLine *change, ChangeOp op) {
    return strcmp(change->op, change_op_names[op]) == 0;
}

static bool only_patches(const Preview *preview) {
    for (size_t i = 0; i < preview->changes.count; i++)
        if (!g_str_has_prefix(preview->changes.items[i].op, "patch_"))
            return false;
    return true;
}

// The question for one change, to be followed by its subject.
static const char *question_for(const PreviewLine *change) {
    static const struct {
        ChangeOp op;
        const char *words;
    } questions[] = {
        {CHANGE_REMOVE, "Remove"}, {CHANGE_SUSPEND, "Suspend"}, {CHANGE_RESUME, "Resume"}};
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++)
        if (is_op(change, questions[i].op))
            return questions[i].words;
    return NULL;
}

// A removal takes the bundle's schedules along, and an install sets or drops its rules.
static bool follows_from(const PreviewLine *change, const PreviewLine *first) {
    if (is_op(first, CHANGE_REMOVE))
        return is_op(change, CHANGE_SCHEDULE_REMOVE);
    return is_op(first, CHANGE_INSTALL) && g_str_has_prefix(change->subject, first->subject) &&
           change->subject[strlen(first->subject)] == ' ';
}

static bool is_one_decision(const Preview *preview) {
    const PreviewLine *changes = preview->changes.items;
    for (size_t i = 1; i < preview->changes.count; i++)
        if (!follows_from(&changes[i], changes))
            return false;
    return preview->changes.count > 0;
}

// The whole question for a change to the engine, which is no part of one project's policy.
static const char *engine_question(const PreviewLine *change) {
    if (is_op(change, CHANGE_PEER_APPROVE))
        return "Approve this peer, for every project?";
    if (is_op(change, CHANGE_PEER_REVOKE))
        return "Revoke this peer, for every project?";
    return is_op(change, CHANGE_PROJECT_ADD) ? "Add this project?" : NULL;
}

bool preview_is_of_peers(const Preview *preview) {
    const PreviewLine *change = preview->changes.items;
    return preview->changes.count > 0 &&
           (is_op(change, CHANGE_PEER_APPROVE) || is_op(change, CHANGE_PEER_REVOKE));
}

Line *preview_title(const Preview *preview, bool undoes) {
    Style style = preview->widens ? STYLE_DANGER : STYLE_STRONG;
    if (preview->changes.count == 1 && engine_question(preview->changes.items))
        return line_of(style, engine_question(preview->changes.items));
    Line *title = line_new();
    size_t count = preview->changes.count;
    const Review *review =
        is_one_decision(preview) && preview->reviews.count == 1 ? preview->reviews.items : NULL;
    const char *question = is_one_decision(preview) ? question_for(preview->changes.items) : NULL;
    if (count == 0) {
        line_addf(title, style, "Nothing would change in project %s", preview->project);
        return title;
    }
    if (undoes)
        line_addf(title, style, "Undo the latest change%s",
                  preview->widens ? ", and so widen" : " in");
    else if (review)
        line_addf(title, style, review->upgrade ? "Upgrade %s to %s in" : "Install %s %s in",
                  review->name, review->version);
    else if (question)
        line_addf(title, style, "%s %s in", question, preview->changes.items->subject);
    else
        line_addf(title, style, "%s the %s of", preview->widens ? "Widen" : "Change",
                  only_patches(preview) ? "sandbox" : "policy");
    line_addf(title, style, " project %s?", preview->project);
    return title;
}

static bool lasts_until_undone(const PreviewLine *change) {
    return is_op(change, CHANGE_GRANT) || is_op(change, CHANGE_DENY) ||
           is_op(change, CHANGE_PATCH_SET);
}

static void add_key_change(Line *line, const Preview *preview, const PreviewLine *change) {
    line_addf(line, STYLE_STRONG, "%s  ", change->subject);
    line_addf(line, STYLE_PLAIN, "%s %s ", or_else(change->before, "(none)"), glyphs()->arrow);
    line_add(line, preview->widens ? STYLE_WARNING : STYLE_STRONG,
             or_else(change->after, "(none)"));
}

static void write_change(const Preview *preview, const PreviewLine *change, Page *page) {
    Line *line = line_new();
    if (g_str_has_prefix(change->op, "patch_") && *change->subject)
        add_key_change(line, preview, change);
    else
        line_add(line, STYLE_STRONG, change->summary);
    if (change->until)
        add_deadline(line, change->until);
    else if (lasts_until_undone(change))
        line_add(line, STYLE_DIM, "  until undone");
    page_hang(page, line_of(STYLE_DIM, preview->changes.count > 1 ? glyphs()->bullet : ""), line);
}

static void add_stopped(Line *line, const Stop *stop) {
    line_add(line, STYLE_DANGER, or_else(stop->bundle, "the project's own pipelines"));
    line_add(line, STYLE_PLAIN, " (");
    if (stop->runs > 0)
        add_counted(line, STYLE_PLAIN, stop->runs, "run");
    else
        line_add(line, STYLE_PLAIN, "no run recorded");
    line_add(line, STYLE_PLAIN, " in the last day)");
}

static void write_stop(const Stop *stop, const char *label, Page *page) {
    Line *line = line_new();
    add_stopped(line, stop);
    line_addf(line, STYLE_PLAIN, ": %s", stop->reason);
    if (stop->nodes.count > 0) {
        size_t shown = MIN(stop->nodes.count, MOST_NODES_NAMED);
        line_add(line, STYLE_DIM, "; at ");
        add_list(line, STYLE_DIM, (Strings){stop->nodes.items, shown});
        add_more(line, shown, stop->nodes.count);
    }
    page_field(page, label, line);
}

// Many bundles stop for one reason, which is then given once.
static size_t write_stops_alike(const Stop *stops, size_t count, const char *label, Page *page) {
    size_t alike = 1;
    while (alike < count && strcmp(stops[alike].reason, stops->reason) == 0)
        alike++;
    if (alike == 1) {
        write_stop(stops, label, page);
        return 1;
    }
    Line *heading = line_new(), *names = line_new();
    add_counted(heading, STYLE_DANGER, (int64_t)alike, "bundle");
    line_addf(heading, STYLE_PLAIN, ": %s", stops->reason);
    page_field(page, label, heading);
    add_stopped(names, stops);
    for (size_t i = 1; i < alike; i++) {
        line_add(names, STYLE_PLAIN, ", ");
        line_add(names, STYLE_DANGER, stops[i].bundle);
        line_addf(names, STYLE_PLAIN, " (%s)", text_count(stops[i].runs).text);
    }
    page_field(page, NULL, names);
    return alike;
}

static void write_stops(const Preview *preview, Page *page) {
    // A patch touches every bundle alike. For any other change the nodes matter, so each is named.
    bool together = only_patches(preview);
    for (size_t i = 0; i < preview->stops.count;)
        i += write_stops_alike(&preview->stops.items[i], together ? preview->stops.count - i : 1,
                               i == 0 ? "Stops" : NULL, page);
}

static void write_gaps(const Preview *preview, Page *page) {
    Line *line = line_new();
    add_list(line, STYLE_DANGER, preview->gaps_opened);
    if (preview->gaps_opened.count > 0)
        line_add(line, STYLE_PLAIN, preview->gaps_opened.count == 1 ? " opens" : " open");
    if (preview->gaps_closed.count > 0) {
        line_add(line, STYLE_PLAIN, line->width ? "; " : "");
        add_list(line, STYLE_GOOD, preview->gaps_closed);
        line_add(line, STYLE_PLAIN, preview->gaps_closed.count == 1 ? " closes" : " close");
    }
    if (line->width > 0)
        page_field(page, "Gaps", g_steal_pointer(&line));
    line_free(line);
}

static void write_replay(const Preview *preview, const Replay *replay, Page *page) {
    if (replay->admitted == 0 && replay->refused == 0) {
        if (preview->reviews.count == 0 && (preview->widens || preview->stops.count > 0))
            page_field_text(page, "Replay", STYLE_DIM,
                            "no recorded call would have gone differently");
        return;
    }
    Line *line = line_of(STYLE_PLAIN, "would have ");
    if (replay->admitted > 0) {
        line_add(line, STYLE_PLAIN, "admitted ");
        add_counted(line, STYLE_WARNING, replay->admitted, "refused call");
    }
    if (replay->refused > 0) {
        line_add(line, STYLE_PLAIN, replay->admitted ? ", and refused " : "refused ");
        add_counted(line, STYLE_DANGER, replay->refused, "call");
        line_add(line, STYLE_PLAIN, " that succeeded");
    }
    page_field(page, "Replay", line);
    for (size_t i = 0; i < MIN(replay->hosts.count, MOST_REPLAYED_HOSTS); i++) {
        const ReplayHost *host = &replay->hosts.items[i];
        line = line_new();
        line_add(line, STYLE_DIM, or_else(host->bundle, "(project)"));
        if (*host->host)
            line_addf(line, STYLE_DIM, " %s %s", glyphs()->arrow, host->host);
        line_addf(line, STYLE_DIM, ": %s %s", text_count(host->count).text,
                  host->becomes == BECOMES_ADMITTED ? "admitted" : "refused");
        page_field(page, NULL, line);
    }
    if (replay->hosts.count > MOST_REPLAYED_HOSTS)
        page_field(page, NULL, more_line(replay->hosts.count - MOST_REPLAYED_HOSTS));
}

Page *preview_page(const Preview *preview, const Replay *replay, const char *digest_read,
                   int width) {
    Page *page = page_new(width);
    replay = replay ? replay : preview->replay;
    for (size_t i = 0; i < preview->reviews.count; i++) {
        const Review *review = &preview->reviews.items[i];
        bool read = g_strcmp0(review->digest, digest_read) == 0;
        review_write(review, read ? REVIEW_RECAP : REVIEW_FOR_CONSENT, page);
        page_gap(page);
    }
    if (preview->changes.count == 0) {
        page_addf(page, STYLE_PLAIN, "The policy already says so.");
        return page;
    }
    for (size_t i = 0; i < preview->changes.count; i++)
        write_change(preview, &preview->changes.items[i], page);
    guint diff_lines = page->lines->len;
    page_gap(page);
    page->label_width = LABEL_WIDTH;
    page_field_list(page, "Opens", STYLE_WARNING, preview->opens);
    write_stops(preview, page);
    write_gaps(preview, page);
    if (replay)
        write_replay(preview, replay, page);
    if (page->lines->len == diff_lines + 1)
        g_ptr_array_set_size(page->lines, (int)diff_lines);
    return page;
}
