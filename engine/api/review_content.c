#include "engine/api/review_content.h"

#include "engine/api/review_request.h"
#include "engine/bundle/content.h"

typedef struct {
    const Package *installed; // NULL when `path` is to be read
    const char *path, *digest;
    const char *against, *from_digest; // without the digest, nothing is compared
    ContentSort sort;
    const char *name; // NULL for all that differs
} Query;

static Package *changed(const char *what, const Error *cause, Error **error) {
    error_set_code(error, ERROR_CONFLICT, "digest_changed",
                   "%s has changed since it was reviewed; review it again%s%s", what,
                   cause ? ". It cannot be read now: " : "", cause ? cause->message : "");
    return NULL;
}

static bool has_digest(const Package *package, const char *digest) {
    return package && g_ascii_strcasecmp(package->digest, digest) == 0;
}

// The answer comes from the bytes that were hashed here, so the disk may change again meanwhile.
static Package *read_reviewed(const char *path, const char *digest, Error **error) {
    g_autoptr(Error) cause = NULL;
    g_autoptr(Package) package = package_read(path, &cause);
    return has_digest(package, digest) ? g_steal_pointer(&package) : changed(path, cause, error);
}

static Package *find_reviewed(const Policy *policy, const char *name, const char *digest,
                              Error **error) {
    const Installed *installed = policy_bundle(policy, name);
    if (installed && has_digest(installed->package, digest))
        return package_ref(installed->package);
    g_autofree char *what = g_strconcat("the installed version of ", name, NULL);
    return changed(what, NULL, error);
}

static Package *find_replaced(const Policy *policy, const Package *package, const char *digest,
                              Error **error) {
    const Installed *installed = policy_bundle(policy, package->name);
    if (!installed || !has_digest(installed->package, package->digest) ||
        has_digest(package, digest))
        return find_reviewed(policy, package->name, digest, error);
    error_set_code(error, ERROR_CONFLICT, "digest_changed",
                   "%s %s is installed now, so the version that it replaced is gone", package->name,
                   package->version);
    return NULL;
}

static json_t *answer(const Policy *policy, const void *data, Error **error) {
    const Query *query = data;
    g_autoptr(Package) package =
        query->installed ? find_reviewed(policy, query->installed->name, query->digest, error)
                         : read_reviewed(query->path, query->digest, error);
    g_autoptr(Package) previous = NULL;
    if (package && query->from_digest)
        previous = query->against ? read_reviewed(query->against, query->from_digest, error)
                                  : find_replaced(policy, package, query->from_digest, error);
    if (*error)
        return NULL;
    return query->name ? content_read(package, previous, query->sort, query->name, error)
                       : content_changes(package, previous, error);
}

static bool take_digest(const char *key, const char *given, const char **digest, Error **error) {
    *digest = given;
    return (given &&
            g_regex_match_simple("\\Asha256:[0-9a-f]{64}\\z", given, G_REGEX_CASELESS, 0)) ||
           error_set(error, ERROR_INPUT, "%s: must be the one in the review, sha256: and 64 digits",
                     key);
}

static bool take_name(Query *query, const char *file, const char *script, Error **error) {
    query->sort = file ? CONTENT_FILE : CONTENT_SCRIPT;
    query->name = file ? file : script;
    return !file != !script ||
           error_set(error, ERROR_INPUT, "file, script: exactly one must be given, as text");
}

static bool take_package(Query *query, const json_t *body, Error **error) {
    return review_path(body, "path", &query->path, error) &&
           take_digest("digest", json_member_text(body, "digest"), &query->digest, error);
}

static bool take_previous(Query *query, const json_t *body, Error **error) {
    return take_digest("from_digest", json_member_text(body, "from_digest"), &query->from_digest,
                       error) &&
           (!json_object_get(body, "against") ||
            review_path(body, "against", &query->against, error));
}

static bool parse_installed(const Request *request, const Policy *policy, void *data,
                            Error **error) {
    Query *query = data;
    const Installed *installed = review_installed(request, policy, error);
    query->installed = installed ? installed->package : NULL;
    return installed &&
           take_digest("digest", request_param(request, "digest"), &query->digest, error) &&
           take_name(query, request_param(request, "file"), request_param(request, "script"),
                     error);
}

static bool parse_content(const Request *request, G_GNUC_UNUSED const Policy *policy, void *query,
                          Error **error) {
    static const char *const known[] = {"path", "digest", "against", "from_digest",
                                        "file", "script", NULL};
    const json_t *body = request_body(request, known, error);
    bool compares = json_object_get(body, "from_digest") || json_object_get(body, "against");
    return body && take_package(query, body, error) &&
           (!compares || take_previous(query, body, error)) &&
           take_name(query, json_member_text(body, "file"), json_member_text(body, "script"),
                     error);
}

static bool parse_diff(const Request *request, G_GNUC_UNUSED const Policy *policy, void *query,
                       Error **error) {
    static const char *const known[] = {"path", "digest", "against", "from_digest", NULL};
    const json_t *body = request_body(request, known, error);
    return body && take_package(query, body, error) && take_previous(query, body, error);
}

void get_installed_content(Request *request) {
    review_answer(request, sizeof(Query), parse_installed, answer);
}

void post_review_content(Request *request) {
    review_answer(request, sizeof(Query), parse_content, answer);
}

void post_review_diff(Request *request) {
    review_answer(request, sizeof(Query), parse_diff, answer);
}
