// Reviewing, installing and listing bundles.
#include "tui/actions/groups.h"
#include "tui/actions/values.h"
#include "views/render.h"

// A first version widens whatever it reaches.
static bool review_widens(const Review *review) {
    if (review->unchanged)
        return false;
    if (review->upgrade)
        return review->upgrade->widens;
    for (Capability capability = 0; capability < CAPABILITY_COUNT; capability++)
        if (review->capabilities.has[capability])
            return true;
    return false;
}

// `changes` is NULL without --diff.
static void report_review(Invocation *invocation, const Review *review,
                          const ContentList *changes) {
    if (changes && !review->upgrade && invocation_has(invocation, "json")) {
        puts("[]");
    } else if (!invocation_print_json(invocation, changes ? (const void *)changes : review)) {
        g_autoptr(Page) page = review_page(review, changes, invocation_frontend(invocation)->width);
        invocation_show_page(invocation, page);
    }
    if (!review->installable)
        invocation_fail(invocation, ERROR_REFUSED, "%s cannot be installed: %s", review->name,
                        review->violations.count ? review->violations.items[0] : review->verdict);
    else if (invocation_has(invocation, "fail-on-widen") && review_widens(review))
        invocation_fail(invocation, ERROR_REFUSED, "%s %s widens what it can reach", review->name,
                        review->version);
    else
        invocation_finish(invocation, NULL);
}

static void on_diff(void *data, const void *reply, const Error *error) {
    if (!invocation_failed(data, error))
        report_review(data, invocation_state(data), reply);
}

static void ask_for_diff(Invocation *invocation, const Review *review) {
    ContentQuery query = {
        .path = review->path,
        .digest = review->digest,
        .against = value_engine_path(invocation, invocation_option(invocation, "against"), NULL),
        .from_digest = review->upgrade->from_digest,
    };
    invocation_set_state(invocation, invocation_keep(invocation, (void *)model_ref(review),
                                                     (GDestroyNotify)model_unref));
    client_review_diff(invocation_client(invocation), &query, on_diff, invocation);
}

static void on_review(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    const Review *review = reply;
    if (invocation_failed(invocation, error))
        return;
    if (!invocation_has(invocation, "diff"))
        report_review(invocation, review, NULL);
    else if (review->upgrade)
        ask_for_diff(invocation, review);
    else
        report_review(invocation, review, &(ContentList){0});
}

static void review(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    ReviewQuery query = {
        .path = value_engine_path(invocation, invocation_operand(invocation, 0), &error),
        .against = value_engine_path(invocation, invocation_option(invocation, "against"), &error),
        .platform = invocation_has(invocation, "platform"),
        .rules = value_choice(invocation, "for", engine_kind_names, &error),
    };
    if (invocation_failed(invocation, error))
        return;
    bool plain = !query.against && !query.platform && query.rules == ENGINE_CORDON &&
                 !invocation_has(invocation, "diff");
    if (plain && !invocation_frontend(invocation)->is_shell) {
        invocation_show_view(invocation, "review", query.path, NULL);
        return;
    }
    invocation_progress(invocation, "Reviewing %s", query.path);
    client_review(invocation_client(invocation), &query, on_review, invocation);
}

static bool install(Invocation *invocation, Changes *changes, Error **error) {
    Change change = {
        CHANGE_INSTALL,
        .path = value_engine_path(invocation, invocation_operand(invocation, 0), error),
        .digest = invocation_option(invocation, "digest"),
        .platform = invocation_has(invocation, "platform"),
        .any_host = invocation_has(invocation, "any-host"),
        .withhold = value_list(invocation, "withhold"),
    };
    if (*error)
        return false;
    changes_add(changes, &change);
    return true;
}

static bool remove_bundle(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    changes_add(changes, &(Change){CHANGE_REMOVE, .bundle = invocation_operand(invocation, 0)});
    return true;
}

static void show_bundle(Invocation *invocation) {
    const char *name = invocation_operand(invocation, 0);
    if (invocation_has(invocation, "json"))
        client_bundle(invocation_client(invocation), name, invocation_print_reply, invocation);
    else
        invocation_show_view(invocation, "bundle", name, NULL);
}

#define PLATFORM_OPTION \
    { "platform", NULL, "let it use the platform's names for node kinds" }

const Action bundle_actions[] = {
    {
        "review",
        "PATH",
        "show what a package can reach, without installing it",
        .details =
            "PATH is a bundle's folder, a hub package or a program's manifest. It is compared "
            "with the installed bundle of the same name. The exit status is 3 if it could "
            "not be installed.",
        .examples = "review ./crm-sync\n"
                    "review ./crm-sync --diff\n"
                    "review ./crm-sync --against ./released --fail-on-widen\n"
                    "review package.json --for zebflow",
        .options = OPTIONS(PLATFORM_OPTION, {"for", "cordon|zebflow", "whose rules to judge it by"},
                           {"against", "PATH", "compare it with this older version instead"},
                           {"diff", NULL, "also show the lines that differ from the older one"},
                           {"fail-on-widen", NULL, "exit 3 if it reaches more than the older one"}),
        .run = review,
    },
    {
        "install",
        "PATH",
        "review a package, consent to it, and install or upgrade it",
        .details =
            "Consent covers exactly the bytes that were reviewed, and their capabilities are "
            "a ceiling. A violation cannot be overridden.",
        .examples = "install ./crm-sync\ninstall ./legacy-feed --any-host --withhold filesystem",
        .options = OPTIONS(
            PLATFORM_OPTION, {"any-host", NULL, "let an empty host list mean any public host"},
            {"withhold", "CAP", "consent without this capability", .repeats = true},
            {"digest", "DIGEST", "refuse unless these are the bytes of that review"}),
        .build = install,
    },
    {
        "remove",
        "BUNDLE",
        "uninstall a bundle, with its grants",
        .examples = "remove crm-sync",
        .build = remove_bundle,
    },
    {
        "bundles",
        "",
        "list the installed bundles and what they can reach",
        .examples = "bundles\nbundles --project shop --json",
        .view = "bundles",
        .fetch = client_bundles,
    },
    {
        "bundle",
        "BUNDLE",
        "show one bundle: capabilities, hosts in use, grants and nodes",
        .examples = "bundle crm-sync",
        .run = show_bundle,
    },
    {
        "inbox",
        "",
        "list the packages that wait for review in the project's inbox folder",
        .examples = "inbox",
        .view = "inbox",
        .fetch = client_inbox,
    },
    {NULL},
};
