#include "engine/run/outbound.h"

#include <curl/curl.h>
#include <string.h>

#include "engine/net/target.h"
#include "engine/run/nodes.h"

const char *const http_methods[] = {"GET",    "POST", "PUT",     "PATCH",
                                    "DELETE", "HEAD", "OPTIONS", NULL};

// Each login that holds a secret is one more text to look for in every reply of the run.
enum { MAX_HEADERS = 256, MAX_SECRET_LOGINS = 2 };

// The transport frames the request. Code that could do so too could hide one request in another.
static const char *const framing_headers[] = {
    "content-length", "transfer-encoding", "connection", "upgrade", "expect", NULL};

bool http_method_has_body(const char *method) {
    return g_strv_contains((const char *const[]){"POST", "PUT", "PATCH", NULL}, method);
}

static void fill_part(Filling *filling, GString *out, const char *from, const char *to,
                      Quoting quoting) {
    vault_fill(filling, out, from, (size_t)(to - from), quoting);
}

// With a "..", code could cut the end off a secret URL, and have the rest echoed unrecognised.
static void check_extends(Filling *filling, const char *secret_url, const char *url) {
    g_autoptr(Target) secret = target_from_url(secret_url, NULL);
    if (!secret || !g_str_has_prefix(url, secret->url))
        error_set(&filling->error, ERROR_FAILED,
                  "a request may only add to a URL that is a secret");
}

static const char *authority_of(const char *url) {
    return strstr(url, "://") + strlen("://");
}

// The '@' that ends the URL's user part; NULL where it has none.
static const char *login_end(const char *url) {
    const char *authority = authority_of(url);
    return memrchr(authority, '@', strcspn(authority, "/?#"));
}

// A secret goes anywhere but into the host's name, where it would be told to a resolver.
static char *fill_url(Filling *filling, const char *given) {
    const char *rest = given, *base = vault_leading_url(filling, given, &rest);
    g_autofree char *whole = g_strconcat(base ? base : "", rest, NULL);
    g_autoptr(Target) target = target_from_url(whole, NULL);
    if (!target)
        return g_steal_pointer(&whole);
    if (base)
        check_extends(filling, base, target->url);
    const char *url = target->url, *authority = authority_of(url);
    const char *path = authority + strcspn(authority, "/?#"), *query = path + strcspn(path, "?#");
    const char *host = login_end(url) ? login_end(url) : authority;

    GString *out = g_string_new(NULL);
    fill_part(filling, out, url, host, QUOTING_QUERY);
    g_string_append_len(out, host, path - host);
    fill_part(filling, out, path, query, QUOTING_PATH);
    fill_part(filling, out, query, query + strlen(query), QUOTING_QUERY);
    return g_string_free(out, FALSE);
}

// Returns the encoding, which an echo must no more show than the secret in it.
static char *protect_basic(Vault *vault, const GString *pair) {
    char *encoded = g_base64_encode((const guchar *)pair->str, pair->len);
    redactor_add(vault_redactor(vault), encoded);
    return encoded;
}

void outbound_protect_login(const Outbound *outbound, Vault *vault, const char *url) {
    const char *login = authority_of(url), *end = login_end(url);
    if (outbound->carried->len == 0 || !end || end == login)
        return;
    int size;
    char *decoded = curl_easy_unescape(NULL, login, (int)(end - login), &size);
    g_autoptr(GString) pair = g_string_new_len(decoded, size);
    curl_free(decoded);
    if (!memchr(login, ':', (size_t)(end - login)))
        g_string_append_c(pair, ':');
    g_free(protect_basic(vault, pair));
}

// Code that builds `Basic` credentials encodes the handle, so it is swapped inside the encoding.
static bool fill_basic(Filling *filling, GString *out, const char *value) {
    static const char scheme[] = "Basic ";
    if (g_ascii_strncasecmp(value, scheme, strlen(scheme)) != 0)
        return false;
    size_t size;
    g_autofree char *pair = (char *)g_base64_decode(value + strlen(scheme), &size);
    g_autoptr(GString) filled = g_string_new(NULL);
    vault_fill(filling, filled, pair, size, QUOTING_NONE);
    if (filled->len == size && memcmp(filled->str, pair, size) == 0)
        return false;
    g_autofree char *encoded = protect_basic(filling->vault, filled);
    g_string_append_printf(out, "%s%s", scheme, encoded);
    return true;
}

static bool is_token(const char *name) {
    static const char allowed[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!#$%&'*+-.^_`|~";
    return *name && !name[strspn(name, allowed)];
}

static void add_header(Outbound *outbound, Filling *filling, const char *name, const char *value) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_strv_contains(framing_headers, lower))
        return;
    g_autoptr(GString) filled = g_string_new(NULL);
    if (fill_basic(filling, filled, value))
        outbound->secret_logins++;
    else
        vault_fill(filling, filled, value, strlen(value), QUOTING_NONE);
    if (outbound->headers->len == MAX_HEADERS)
        error_set(&filling->error, ERROR_FAILED, "a request may have at most %d headers",
                  MAX_HEADERS);
    else if (outbound->secret_logins > MAX_SECRET_LOGINS)
        error_set(&filling->error, ERROR_FAILED,
                  "at most %d headers may hold a secret as Basic credentials", MAX_SECRET_LOGINS);
    else if (!is_token(name))
        error_set(&filling->error, ERROR_FAILED, "'%s' is not a header name", name);
    else if (strpbrk(filled->str, "\r\n") || strlen(filled->str) != filled->len)
        error_set(&filling->error, ERROR_FAILED, "header '%s' holds a line break or NUL", name);
    else if (g_str_equal(lower, "host") && outbound->host_header)
        error_set(&filling->error, ERROR_FAILED, "header '%s' is given twice", name);
    else if (g_str_equal(lower, "host") && strpbrk(value, "/?#@"))
        error_set(&filling->error, ERROR_FAILED, "header '%s' must be HOST or HOST:PORT", name);
    else if (g_str_equal(lower, "host"))
        outbound->host_header = g_strdup(value);
    // libcurl drops "Name:", and sends an empty value for "Name;".
    const char *separator = *g_strstrip(filled->str) ? ": " : ";";
    g_ptr_array_add(outbound->headers, g_strconcat(name, separator, filled->str, NULL));
}

static void add_headers(Outbound *outbound, Filling *filling, const json_t *headers) {
    if (headers && !json_is_object(headers))
        error_set(&filling->error, ERROR_FAILED, "headers must be an object");
    const char *name;
    json_t *values;
    json_object_foreach ((json_t *)headers, name, values) {
        size_t count = json_is_array(values) ? json_array_size(values) : !json_is_null(values);
        for (size_t i = 0; i < count && !filling->error; i++) {
            g_autofree char *value =
                value_to_text(json_is_array(values) ? json_array_get(values, i) : values);
            add_header(outbound, filling, name, value);
        }
    }
}

static bool is_named(const void *header, const void *name) {
    size_t length = strcspn(header, ":;");
    return length == strlen(name) && g_ascii_strncasecmp(header, name, length) == 0;
}

static const char *find_header(const Outbound *outbound, const char *name) {
    for (guint i = 0; i < outbound->headers->len; i++)
        if (is_named(outbound->headers->pdata[i], name))
            return outbound->headers->pdata[i];
    return NULL;
}

bool outbound_has_header(const Outbound *outbound, const char *name) {
    return find_header(outbound, name) != NULL;
}

static void remove_header(Outbound *outbound, const char *name) {
    for (guint i = outbound->headers->len; i-- > 0;)
        if (is_named(outbound->headers->pdata[i], name))
            g_ptr_array_remove_index(outbound->headers, i);
}

static void add_body(Outbound *outbound, Filling *filling, const HttpRequest *request) {
    if (!outbound_has_header(outbound, "content-type"))
        add_header(outbound, filling, "Content-Type", request->content_type);
    const char *type = find_header(outbound, "content-type");
    Quoting quoting = QUOTING_NONE;
    if (request->body_is_json || strcasestr(type, "json"))
        quoting = QUOTING_JSON;
    else if (strcasestr(type, "x-www-form-urlencoded"))
        quoting = QUOTING_QUERY;
    outbound->body = g_string_sized_new(request->body->len);
    vault_fill(filling, outbound->body, request->body->str, request->body->len, quoting);
}

Outbound *outbound_new(const HttpRequest *request, Vault *vault, const Policy *policy,
                       Error **error) {
    Outbound *outbound = g_new0(Outbound, 1);
    outbound->method = g_strdup(request->method);
    outbound->headers = g_ptr_array_new_with_free_func(g_free);
    outbound->carried = g_ptr_array_new_with_free_func(g_free);
    if (request->credential)
        g_ptr_array_add(outbound->carried, g_strdup(request->credential));
    Filling filling = {vault, policy, outbound->carried};
    if (!g_strv_contains(http_methods, request->method))
        error_set(&filling.error, ERROR_FAILED, "method '%s' is not allowed", request->method);
    outbound->url = fill_url(&filling, request->url);
    add_headers(outbound, &filling, request->headers);
    if (request->body && !filling.error)
        add_body(outbound, &filling, request);
    if (filling.error) {
        *error = filling.error;
        g_clear_pointer(&outbound, outbound_free);
    }
    return outbound;
}

static void drop_body(Outbound *outbound) {
    if (outbound->body)
        g_string_free(g_steal_pointer(&outbound->body), TRUE);
}

void outbound_free(Outbound *outbound) {
    drop_body(outbound);
    g_free(outbound->method);
    g_free(outbound->url);
    g_free(outbound->host_header);
    g_ptr_array_unref(outbound->headers);
    g_ptr_array_unref(outbound->carried);
    g_free(outbound);
}

void outbound_redirect(Outbound *outbound, long status, const char *url, bool same_origin) {
    g_free(outbound->url);
    outbound->url = g_strdup(url);
    bool becomes_get = status == 303 ? !g_str_equal(outbound->method, "HEAD")
                                     : status < 303 && g_str_equal(outbound->method, "POST");
    if (becomes_get) {
        g_free(outbound->method);
        outbound->method = g_strdup("GET");
        drop_body(outbound);
        remove_header(outbound, "content-type");
    }
    if (!same_origin) {
        remove_header(outbound, "authorization");
        remove_header(outbound, "cookie");
        remove_header(outbound, "host");
        g_clear_pointer(&outbound->host_header, g_free);
    }
}
