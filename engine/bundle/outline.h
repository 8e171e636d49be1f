// What a name looks like at a glance, so that imitations of it can be found.
#pragma once

#include <glib.h>

typedef struct {
    const char *name; // borrowed
    char *shape;      // the same for two names that look alike
} Outline;

Outline outline_of(const char *name);
// The outline of each host's domain, in the hosts' order, in an array that owns the shapes.
GArray *outlines_of_hosts(const char *const *hosts);

// A host with its punycode decoded, as a new string; NULL if it is plain ASCII.
char *unicode_form(const char *host);
// The part of a host or pattern that somebody registered: the end of `host`.
const char *domain_of(const char *host);
