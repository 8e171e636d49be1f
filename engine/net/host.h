// Host names: one spelling for each, and the patterns that match them.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/error.h"

// The one spelling of a host: lower case, punycode, no trailing dot, IPv4 in dotted decimal,
// IPv6 compressed and in brackets. The caller frees it. NULL if `text` is no host.
char *host_fold(const char *text, Error **error);

// Folds a list entry, HOST or *.DOMAIN. A scheme, port or path is an error with a suggestion.
char *host_pattern_fold(const char *text, Error **error);

// A set of the entries, folded, without those that cannot be.
GHashTable *host_patterns_new(const char *const *entries);

// Whether everything that `inner`, a folded host or pattern, matches is matched by `pattern`.
bool host_pattern_covers(const char *pattern, const char *inner);

// Whether the host is "localhost" or lies below it.
bool host_is_localhost(const char *host);

// Whether `patterns`, a table keyed by folded patterns, has one that covers `host` and whose value
// passes `accept` (NULL accepts all). It costs one lookup per label, whatever the table's size.
bool host_listed(GHashTable *patterns, const char *host, bool (*accept)(const void *value));
// The same for a list that ends in NULL.
bool host_in_list(const char *const *patterns, const char *host);
