// An HTTP request as it goes on the wire: checked for form, and with its secrets put in.
#pragma once

#include "engine/run/vault.h"

// As running code gave it, handles and all. Everything is borrowed.
typedef struct {
    const char *method; // in upper case
    const char *url;
    const json_t *headers;    // name -> a value, or a list of them; may be NULL
    const GString *body;      // NULL for none
    const char *content_type; // of the body, unless the headers give one
    bool body_is_json;        // whatever its content type says
    const char *credential;   // the id of one that its headers came from; may be NULL
} HttpRequest;

typedef struct {
    char *method;
    char *url;
    GPtrArray *headers; // "Name: value"
    char *host_header;  // where the code set one
    GString *body;      // NULL for none
    GPtrArray *carried; // ids of the credentials whose secrets it holds
    int secret_logins;  // headers with one inside `Basic` credentials
} Outbound;

// The methods that code may use, the usual one first, ending in NULL.
extern const char *const http_methods[];
bool http_method_has_body(const char *method);

// Nothing here decides where it may go. An invalid URL is kept as it is, for the guard to refuse.
Outbound *outbound_new(const HttpRequest *request, Vault *vault, const Policy *policy,
                       Error **error);
void outbound_free(Outbound *outbound);

bool outbound_has_header(const Outbound *outbound, const char *name);
// libcurl sends a URL's user part as `Basic` credentials. Where the request carries a secret, this
// has them redacted. `url` is that of a Target.
void outbound_protect_login(const Outbound *outbound, Vault *vault, const char *url);

// Turns it into the request that a redirect asks for, as browsers do.
void outbound_redirect(Outbound *outbound, long status, const char *url, bool same_origin);
