// A loopback HTTP server on threads of its own, which remembers what it was sent.
//
//   /redirect?to=URL[&status=307]  redirects; 302 unless told
//   /echo                          answers with the request: {method, target, headers, body}
//   /bytes?count=N                 sends N bytes
//   /headers?count=N               repeats the header "a:b" N times
//   /hang                          never answers
//   /status?code=N                 answers with that status
//   any other path                 answers with the JSON of origin_answer(), at first {"ok":true}
#pragma once

#include "tests/support/testing.h"

typedef struct Origin Origin;

Origin *origin_start(void);
// Serves TLS under a new certificate for the comma-separated `hosts`.
Origin *origin_start_tls(const char *hosts);
void origin_free(Origin *origin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Origin, origin_free)

int origin_port(const Origin *origin);
// The certificate to give to --ca-file.
const char *origin_ca_file(const Origin *origin);

// In `json`, ` stands for ".
void origin_answer(Origin *origin, const char *json);

// Connections accepted, and those of them that are still open.
int origin_connections(Origin *origin);
int origin_open_connections(Origin *origin);
int origin_request_count(Origin *origin);
// {method, target, headers{lower-case name: value}, body}; -1 is the latest. NULL where there is
// none. The origin owns it.
const json_t *origin_request(Origin *origin, int index);
