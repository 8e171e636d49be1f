#include "client/pairing.h"

#include <openssl/pem.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/identity.h"
#include "base/json.h"
#include "base/paths.h"

enum { LARGEST_REPLY = 64 << 10, POLL_MICROSECONDS = 250000, TIMEOUT_SECONDS = 15 };

struct Pairing {
    CURL *easy;
    char *url;
    char *code;
    char *certificate; // the engine's, as PEM
    GString *reply;
};

static char *pin_path(const char *url, Error **error) {
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    if (!uri || strcmp(g_uri_get_scheme(uri), "https") != 0 || !g_uri_get_host(uri)) {
        error_set(error, ERROR_INPUT,
                  "'%s' is not an engine's URL, such as https://build.test:7443", url);
        return NULL;
    }
    g_autofree char *host = g_ascii_strdown(g_uri_get_host(uri), -1);
    g_autofree char *escaped = g_uri_escape_string(host, NULL, FALSE);
    int port = g_uri_get_port(uri);
    g_autofree char *name = g_strdup_printf("pins/%s_%d.pem", escaped, port < 0 ? 443 : port);
    return paths_state(name);
}

static char *fingerprint_of_pem(const char *pem) {
    BIO *memory = BIO_new_mem_buf(pem, -1);
    X509 *certificate = PEM_read_bio_X509(memory, NULL, NULL, NULL);
    char *fingerprint = certificate ? identity_fingerprint(certificate) : NULL;
    X509_free(certificate);
    BIO_free(memory);
    return fingerprint;
}

static char *pinned_fingerprint(const char *url, Error **error) {
    g_autofree char *path = pin_path(url, error);
    if (path && access(path, F_OK) != 0)
        error_set_code(error, ERROR_UNAUTHORIZED, "not_paired",
                       "not paired with %s; run `cordon pair %s`", url, url);
    g_autofree char *pem = path ? file_read_text(path, LARGEST_REPLY, error) : NULL;
    char *fingerprint = pem ? fingerprint_of_pem(pem) : NULL;
    if (pem && !fingerprint)
        error_set(error, ERROR_INPUT, "%s: not a certificate; remove it and pair again", path);
    return fingerprint;
}

static void require_key(CURL *easy, const char *fingerprint) {
    g_autofree char *pin = g_strconcat("sha256//", fingerprint, NULL);
    libcurl()->easy_setopt(easy, CURLOPT_PINNEDPUBLICKEY, pin);
}

// The pin stands in for a certificate authority. curl checks it even with verification off.
static bool present_identity(CURL *easy, Error **error) {
    g_autofree char *path = paths_state("console-identity.pem");
    g_autoptr(Identity) identity = identity_open(path, error);
    libcurl()->easy_setopt(easy, CURLOPT_SSLCERT, path);
    libcurl()->easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_3);
    libcurl()->easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    libcurl()->easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    libcurl()->easy_setopt(easy, CURLOPT_CAINFO, NULL);
    libcurl()->easy_setopt(easy, CURLOPT_CERTINFO, 1L);
    return identity != NULL;
}

bool pairing_configure(CURL *easy, const char *url, Error **error) {
    g_autofree char *fingerprint = pinned_fingerprint(url, error);
    if (fingerprint)
        require_key(easy, fingerprint);
    return fingerprint && present_identity(easy, error);
}

// As PEM, owned by the handle.
static const char *presented_certificate(CURL *easy) {
    struct curl_certinfo *chain = NULL;
    if (libcurl()->easy_getinfo(easy, CURLINFO_CERTINFO, &chain) == CURLE_OK &&
        chain->num_of_certs > 0)
        for (const struct curl_slist *field = chain->certinfo[0]; field; field = field->next)
            if (g_str_has_prefix(field->data, "Cert:"))
                return field->data + strlen("Cert:");
    return "";
}

bool pairing_explain(CURL *easy, const char *url, CURLcode result, Error **error) {
    if (result != CURLE_SSL_PINNEDPUBKEYNOTMATCH)
        return false;
    g_autofree char *pinned = pinned_fingerprint(url, NULL);
    g_autofree char *presented = fingerprint_of_pem(presented_certificate(easy));
    error_set_code(
        error, ERROR_UNAUTHORIZED, "identity_changed",
        "the key of the engine at %s has changed: %s was pinned, and it now presents %s. "
        "Nothing was sent. If its key was replaced on purpose, run `cordon pair %s "
        "--replace`",
        url, pinned ? pinned : "none", presented ? presented : "none", url);
    return true;
}

static size_t on_reply(const char *data, size_t size, size_t count, void *user) {
    Pairing *pairing = user;
    // The connection can be reached only during the transfer.
    struct curl_tlssessioninfo *session = NULL;
    if (!pairing->code &&
        libcurl()->easy_getinfo(pairing->easy, CURLINFO_TLS_SSL_PTR, &session) == CURLE_OK &&
        session->backend == CURLSSLBACKEND_OPENSSL && session->internals) {
        pairing->code = identity_pairing_code(session->internals);
        pairing->certificate = g_strdup(presented_certificate(pairing->easy));
    }
    g_string_append_len(pairing->reply, data, (gssize)(size * count));
    return pairing->reply->len > LARGEST_REPLY ? 0 : size * count;
}

static json_t *exchange(Pairing *pairing, Error **error) {
    g_string_truncate(pairing->reply, 0);
    CURLcode result = libcurl()->easy_perform(pairing->easy);
    if (result != CURLE_OK) {
        if (!pairing_explain(pairing->easy, pairing->url, result, error))
            error_set(error, ERROR_UNREACHABLE, "cannot reach %s: %s", pairing->url,
                      libcurl()->easy_strerror(result));
        return NULL;
    }
    g_autoptr(json_t) reply = json_parse(pairing->reply->str, pairing->reply->len, "", NULL);
    if (pairing->code && json_member_text(reply, "state"))
        return g_steal_pointer(&reply);
    const char *detail = json_member_text(reply, "detail");
    error_set(error, ERROR_FAILED, "%s: %s", pairing->url,
              detail ? detail : "it does not answer as a cordon engine");
    return NULL;
}

Pairing *pairing_begin(const char *url, const char *name, bool replace, Error **error) {
    g_autofree char *path = pin_path(url, error);
    if (!path)
        return NULL;
    Pairing *pairing = g_new(Pairing, 1);
    *pairing = (Pairing){
        .easy = libcurl()->easy_init(), .url = g_strdup(url), .reply = g_string_new(NULL)};
    g_autofree char *route = g_uri_resolve_relative(url, "/v1/pair", G_URI_FLAGS_NONE, NULL);
    g_autoptr(json_t) request = json_pack("{so}", "name", json_of_text(name));
    g_autofree char *body = json_format(request);
    libcurl()->easy_setopt(pairing->easy, CURLOPT_URL, route);
    libcurl()->easy_setopt(pairing->easy, CURLOPT_PROXY, "");
    libcurl()->easy_setopt(pairing->easy, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    libcurl()->easy_setopt(pairing->easy, CURLOPT_COPYPOSTFIELDS, body);
    libcurl()->easy_setopt(pairing->easy, CURLOPT_WRITEFUNCTION, on_reply);
    libcurl()->easy_setopt(pairing->easy, CURLOPT_WRITEDATA, pairing);
    bool ready = !replace && access(path, F_OK) == 0 ? pairing_configure(pairing->easy, url, error)
                                                     : present_identity(pairing->easy, error);
    g_autoptr(json_t) reply = ready ? exchange(pairing, error) : NULL;
    if (!reply)
        g_clear_pointer(&pairing, pairing_free);
    return pairing;
}

void pairing_free(Pairing *pairing) {
    libcurl()->easy_cleanup(pairing->easy);
    g_free(pairing->url);
    g_free(pairing->code);
    g_free(pairing->certificate);
    g_string_free(pairing->reply, TRUE);
    g_free(pairing);
}

const char *pairing_code(const Pairing *pairing) {
    return pairing->code;
}

char *pairing_await(Pairing *pairing, Error **error) {
    g_autofree char *fingerprint = fingerprint_of_pem(pairing->certificate);
    require_key(pairing->easy, fingerprint ? fingerprint : "");
    libcurl()->easy_setopt(pairing->easy, CURLOPT_HTTPGET, 1L);
    for (;; g_usleep(POLL_MICROSECONDS)) {
        g_autoptr(json_t) reply = exchange(pairing, error);
        if (!reply)
            return NULL;
        const char *state = json_member_text(reply, "state"),
                   *role = json_member_text(reply, "role");
        if (strcmp(state, "approved") == 0 && role)
            return g_strdup(role);
        if (strcmp(state, "pending") != 0) {
            error_set(error, ERROR_FAILED, "the request expired before anyone approved it");
            return NULL;
        }
    }
}

char *pairing_pin(const Pairing *pairing, Error **error) {
    g_autofree char *path = pin_path(pairing->url, error);
    return path && file_write_private(path, pairing->certificate, strlen(pairing->certificate),
                                      error)
               ? g_steal_pointer(&path)
               : NULL;
}
