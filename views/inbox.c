// The Inbox view: packages that were dropped into the project's folder, and wait for a review.
#include "views/bundle.h"
#include "views/review.h"

enum { NAME, VERSION, STANDING, ARRIVED, FILE_NAME };

static const Column columns[] = {
    [NAME] = {"PACKAGE", .min_width = 16},
    [VERSION] = {"VERSION", .min_width = 7},
    [STANDING] = {"STANDING"},
    [ARRIVED] = {"ARRIVED", .optional = 1},
    [FILE_NAME] = {"FILE", .min_width = 16, .optional = 2},
    {0},
};

static void arrived(Source *source) {
    VIEW_SET_LIST(source->view, ((const Inbox *)source->reply)->packages);
}

static void ask_review(Source *source) {
    // As the Review view will do, it offers platform scope to a package that needs it.
    client_review(source->client, &(ReviewQuery){source->view->about_key, .platform = true},
                  source_receive, source);
}

static char *id(const void *item) {
    return g_strdup(((const InboxPackage *)item)->path);
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const InboxPackage *package = item;
    g_autofree char *file = g_path_get_basename(package->path);
    line_add(row->cell[NAME], STYLE_STRONG, or_else(package->name, file));
    line_add(row->cell[VERSION], STYLE_PLAIN, package->version);
    if (!package->installable)
        line_add(row->cell[STANDING], STYLE_DANGER,
                 *package->name ? "has a violation" : "unreadable");
    else
        line_add(row->cell[STANDING], STYLE_WARNING, package->upgrade ? "upgrade" : "new");
    add_time(row->cell[ARRIVED], STYLE_DIM, package->modified);
    row->rank[ARRIVED] = (double)package->modified;
    line_add(row->cell[FILE_NAME], STYLE_DIM, file);
}

static void detail(View *view, const void *item, Page *page) {
    const InboxPackage *package = item;
    page_title(page, *package->name
                         ? package_title(package->name, package->version, package->digest)
                         : line_of(STYLE_DANGER, "Not a package that can be read"));
    const Review *review = *package->name ? view_about(view, package->path) : NULL;
    if (review) {
        review_write_verdict(review, page);
        page_gap(page);
    } else {
        page_field_text(page, "Problem", STYLE_DANGER, package->problem);
    }
    page_addf(page, STYLE_DIM, "%s",
              package->upgrade
                  ? "The installed version stays in force until you consent to this one."
                  : "Nothing of it runs until you have consented.");
    page_addf(page, STYLE_DIM, "%s", package->path);
}

static void empty(View *view, Page *page) {
    page_addf(page, STYLE_STRONG, "No package is waiting for a review.");
    const char *folder = ((const Inbox *)view->main->reply)->folder;
    if (*folder)
        page_suggest(page, "Drop a bundle's folder or a hub package into", folder);
    page_suggest(page, "Review one wherever it is", "review PATH");
}

static Outcome review_other(G_GNUC_UNUSED View *view, G_GNUC_UNUSED const void *item) {
    return OUTCOME_PROMPT_FOR("review");
}

static Outcome review(View *view, const void *item) {
    const InboxPackage *package = item;
    return package ? outcome_open(&review_view, package->path, NULL) : review_other(view, NULL);
}

static const Verb verbs[] = {
    {"open", "review", "Review it", review, .without_row = true},
    {"install", NULL, "The same: installing starts with the review", review, .without_row = true},
    {"add", "another path", "Review a package that is elsewhere", review_other,
     .without_row = true},
    {0},
};

static const ViewOps ops = {
    .source = {.fetch = client_inbox, .arrived = arrived, .topics = ON(TOPIC_POLICY)},
    .about = {.ask = ask_review, .topics = ON(TOPIC_POLICY)},
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .empty = empty,
    .noun = "package",
};

const ViewClass inbox_view = {"inbox",   "Inbox",        "What is waiting for a review?",
                              VIEW_LIST, .verbs = verbs, .ops = &ops};
