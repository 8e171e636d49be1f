// The Review view. Its subject is a package's absolute path, or an installed bundle's name.
#include <string.h>

#include "views/bundle.h"
#include "views/render.h"
#include "views/review.h"

typedef struct {
    bool platform; // the package asked for platform scope, so it is reviewed with it
} Reviewing;

static bool names_a_bundle(const View *view) {
    return !g_path_is_absolute(view->subject);
}

static void ask(Source *source) {
    const View *view = source->view;
    ReviewQuery query = {view->subject, .platform = ((const Reviewing *)view->state)->platform};
    if (names_a_bundle(view))
        client_bundle_review(source->client, view->subject, source_receive, source);
    else
        client_review(source->client, &query, source_receive, source);
}

static void arrived(Source *source) {
    View *view = source->view;
    Reviewing *reviewing = view->state;
    const Review *review = source->reply;
    if (review->needs_platform && !reviewing->platform && !names_a_bundle(view)) {
        reviewing->platform = true;
        source_reset(source);
        source_restart(source);
    }
    view_arrange(view);
}

static void write_review(View *view, Page *page) {
    page->width = MIN(page->width, PROSE_WIDTH);
    review_write(view->main->reply, REVIEW_IN_FULL, page);
}

const char *review_view_digest(const View *view) {
    const Review *review = view->class == &review_view ? view->main->reply : NULL;
    return review ? review->digest : NULL;
}

static bool is_installed(View *view) {
    if (names_a_bundle(view))
        return true;
    const Review *review = view->main->reply;
    const Bundle *bundle = view_about(view, review->name);
    return bundle && !view->about->error && bundle->state != BUNDLE_TAMPERED &&
           strcmp(bundle->digest, review->digest) == 0;
}

static void status(View *view, Line *line) {
    const Review *review = view->main->reply;
    if (is_installed(view))
        line_add(line, STYLE_GOOD, "installed");
    else if (review->installable)
        line_add(line, STYLE_GOOD, "installable");
    else
        line_add(line, STYLE_DANGER, "cannot be installed");
    add_separator(line);
    add_counted(line, STYLE_DIM, (int64_t)review->scripts.count, "script");
}

static Outcome install(View *view, G_GNUC_UNUSED const void *item) {
    const Review *review = view->main->reply;
    if (!review)
        return outcome_notice("There is no review to consent to.");
    if (names_a_bundle(view))
        return OUTCOME_PROMPT_FOR("review");
    if (!review->installable)
        return outcome_notice("It has a violation, and nothing overrides that.");
    return outcome_apply(&(Change){CHANGE_INSTALL, .path = view->subject, .digest = review->digest,
                                   .platform = ((const Reviewing *)view->state)->platform});
}

static Outcome open_scripts(View *view, G_GNUC_UNUSED const void *item) {
    if (!view->main->reply)
        return outcome_notice("There is no review yet.");
    return (Outcome){OUTCOME_PUSH, .child = scripts_open(&view->host, view->main->reply)};
}

static const Verb verbs[] = {
    {"install", "install", "Consent to exactly these bytes, and install them", install,
     .changes = true, .without_row = true},
    {"open", "scripts", "Read its scripts and files, and what changed in them", open_scripts,
     .without_row = true},
    {0},
};

// The review listens to no topic: the bytes under review change only when the operator refreshes.
static const ViewOps ops = {
    .source = {.ask = ask, .arrived = arrived},
    .about = {.ask = ask_about_bundle, .topics = ON(TOPIC_POLICY)},
    .state_size = sizeof(Reviewing),
    .write = write_review,
    .status = status,
};

const ViewClass review_view = {"review",
                               "Review",
                               "What would I be consenting to?",
                               VIEW_DOCUMENT,
                               .needs_subject = true,
                               .verbs = verbs,
                               .ops = &ops};
