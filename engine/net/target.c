#include "engine/net/target.h"

#include <curl/curl.h>
#include <string.h>

#include "engine/net/host.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

// What browsers leave as it is in a path or a query.
#define UNESCAPED "!#$%&'()*+,/:;=?@[\\]^`{|}"

static void *refuse(Error **error, const char *why) {
    error_set(error, ERROR_INPUT, "%s", why);
    return NULL;
}

static char *url_part(CURLU *parsed, CURLUPart part, unsigned flags) {
    char *text;
    if (curl_url_get(parsed, part, &text, flags) != CURLUE_OK)
        return NULL;
    char *copy = g_strdup(text);
    curl_free(text);
    return copy;
}

static size_t scheme_length(const char *url) {
    static const char *const schemes[] = {"https://", "http://"};
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++)
        if (g_ascii_strncasecmp(url, schemes[i], strlen(schemes[i])) == 0)
            return strlen(schemes[i]);
    return 0;
}

// Refuses the forms in which libcurl and browsers find different hosts, and escapes the spaces and
// the like that libcurl would not take after the host.
static char *prepare(const char *text, Error **error) {
    g_autofree char *url = g_strstrip(g_strdup(text));
    size_t start = scheme_length(url);
    if (!start)
        return refuse(error, "must use http or https");
    size_t end = start + strcspn(url + start, "/?#");
    if (end == start)
        return refuse(error, "must include a host");
    if (memchr(url, '\\', end))
        return refuse(error, "is invalid: it has a backslash before its path");

    GString *prepared = g_string_new_len(url, end);
    g_string_append_uri_escaped(prepared, url + end, UNESCAPED, FALSE);
    return g_string_free(prepared, FALSE);
}

static bool parse(CURLU *parsed, const char *url, Error **error) {
    CURLUcode status = curl_url_set(parsed, CURLUPART_URL, url, 0);
    if (status == CURLUE_BAD_PORT_NUMBER)
        return error_set(error, ERROR_INPUT, "must include a valid port");
    if (status == CURLUE_NO_HOST)
        return error_set(error, ERROR_INPUT, "must include a host");
    if (status != CURLUE_OK)
        return error_set(error, ERROR_INPUT, "is invalid: %s", curl_url_strerror(status));
    g_autofree char *zone = url_part(parsed, CURLUPART_ZONEID, 0);
    return !zone || error_set(error, ERROR_INPUT, "is invalid: its address names a zone");
}

Target *target_from_url(const char *url, Error **error) {
    g_autofree char *prepared = prepare(url, error);
    g_autoptr(CURLU) parsed = curl_url();
    if (!prepared || !parse(parsed, prepared, error))
        return NULL;

    g_autofree char *host = url_part(parsed, CURLUPART_HOST, 0);
    g_autofree char *port = url_part(parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    if (!host || !port)
        return refuse(error, "must include a host");
    g_autoptr(Target) target = target_from_host(host, g_ascii_strtoull(port, NULL, 10), error);
    if (!target)
        return NULL;

    if (curl_url_set(parsed, CURLUPART_HOST, target->host, 0) == CURLUE_OK)
        target->url = url_part(parsed, CURLUPART_URL, 0);
    return target->url ? g_steal_pointer(&target) : refuse(error, "is invalid: it cannot be sent");
}

Target *target_from_host(const char *host, uint16_t port, Error **error) {
    if (port == 0)
        return refuse(error, "must include a valid port");
    char *folded = host_fold(host, error);
    if (!folded) {
        error_prefix(error, "is invalid");
        return NULL;
    }
    Target *target = g_new(Target, 1);
    *target = (Target){.host = folded, .port = port};
    target->is_literal = address_from_host(folded, port, &target->address);
    return target;
}

void target_free(Target *target) {
    if (!target)
        return;
    g_free(target->host);
    g_free(target->url);
    g_free(target);
}
