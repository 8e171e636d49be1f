// Reviews of packages, what they hold, and the inbox.
#include "engine/api/areas.h"
#include "engine/api/review_content.h"
#include "engine/api/review_inbox.h"
#include "engine/api/review_request.h"
#include "engine/policy/vetting.h"

typedef struct {
    const Package *installed; // NULL when the context's path is to be read
    const char *against;
    ReviewContext context;
} Query;

static json_t *review(const Policy *policy, const void *data, Error **error) {
    const Query *query = data;
    ReviewContext context = query->context;
    g_autoptr(Package) package =
        query->installed ? package_ref(query->installed) : package_read(context.path, error);
    g_autoptr(Package) previous =
        package && query->against ? package_read(query->against, error) : NULL;
    context.previous = previous;
    return *error ? NULL : vetting_review(policy, package, &context);
}

static bool read_rules(const json_t *body, Regime *regime, Error **error) {
    const char *name = json_object_get(body, "rules") ? json_member_text(body, "rules") : "cordon";
    if (name && g_ascii_strcasecmp(name, "zebflow") == 0)
        *regime = REGIME_ZEBFLOW;
    else if (!name || g_ascii_strcasecmp(name, "cordon") != 0)
        return error_set(error, ERROR_INPUT, "rules: must be cordon or zebflow");
    return true;
}

static bool parse_body(const Request *request, G_GNUC_UNUSED const Policy *policy, void *data,
                       Error **error) {
    static const char *const known[] = {"path", "platform", "rules", "against", NULL};
    Query *query = data;
    const json_t *body = request_body(request, known, error);
    if (!body)
        return false;
    const json_t *platform = json_object_get(body, "platform");
    if (platform && !json_is_boolean(platform))
        return error_set(error, ERROR_INPUT, "platform: must be true or false");
    query->context.platform = json_is_true(platform);
    return review_path(body, "path", &query->context.path, error) &&
           read_rules(body, &query->context.regime, error) &&
           (!json_object_get(body, "against") ||
            review_path(body, "against", &query->against, error));
}

static bool parse_name(const Request *request, const Policy *policy, void *query, Error **error) {
    const Installed *installed = review_installed(request, policy, error);
    if (installed)
        *(Query *)query =
            (Query){installed->package, .context.platform = installed->consent.platform};
    return installed != NULL;
}

static void post_review(Request *request) {
    review_answer(request, sizeof(Query), parse_body, review);
}

static void get_installed_review(Request *request) {
    review_answer(request, sizeof(Query), parse_name, review);
}

static const Route routes[] = {
    {"POST", "/v1/review", ROLE_OPERATOR, post_review},
    {"POST", "/v1/review/content", ROLE_OPERATOR, post_review_content},
    {"POST", "/v1/review/diff", ROLE_OPERATOR, post_review_diff},
    {"GET", "/v1/bundle/review", ROLE_VIEWER, get_installed_review},
    {"GET", "/v1/bundle/content", ROLE_VIEWER, get_installed_content},
    {"GET", "/v1/inbox", ROLE_VIEWER, inbox_list},
    {0},
};

const Area review_area = {routes, inbox_start, inbox_stop, inbox_summarize};
