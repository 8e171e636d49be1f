#include "engine/net/host.h"

#include <idn2.h>
#include <string.h>

#include "engine/net/address.h"

enum { HOST_MAX = 253, LABEL_MAX = 63, SPELLING_MAX = 4096 };

static char *refuse(Error **error, const char *why) {
    error_set(error, ERROR_INPUT, "%s", why);
    return NULL;
}

static char *fold_address(const char *text, Error **error) {
    Address address;
    if (!address_from_host(text, 0, &address))
        return refuse(error, "the host is not a valid IP address");
    return address_host(&address);
}

static char *to_ascii(const char *text, Error **error) {
    if (g_str_is_ascii(text))
        return g_ascii_strdown(text, -1);
    uint8_t *ascii;
    int status = idn2_lookup_u8((const uint8_t *)text, &ascii, IDN2_NONTRANSITIONAL);
    if (status != IDN2_OK) {
        error_set(error, ERROR_INPUT, "the host is not a valid international name (%s)",
                  idn2_strerror(status));
        return NULL;
    }
    char *name = g_strdup((char *)ascii);
    idn2_free(ascii);
    return name;
}

static const char *name_fault(const char *name) {
    if (!*name)
        return "the host is empty";
    if (strlen(name) > HOST_MAX)
        return "the host is longer than 253 characters";
    for (const char *label = name;; label++) {
        size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");
        label += length;
        if (*label && *label != '.')
            return "a host holds only letters, digits, '-', '_' and '.'";
        if (length == 0)
            return "the host has an empty label";
        if (length > LABEL_MAX)
            return "the host has a label longer than 63 characters";
        if (!*label)
            return NULL;
    }
}

// As in browsers, such a host is an IPv4 address or nothing.
static bool ends_in_number(const char *name) {
    const char *dot = strrchr(name, '.');
    const char *last = dot ? dot + 1 : name;
    if (g_str_has_prefix(last, "0x"))
        return !last[2 + strspn(last + 2, "0123456789abcdef")];
    return !last[strspn(last, "0123456789")];
}

char *host_fold(const char *text, Error **error) {
    if (strlen(text) > SPELLING_MAX)
        return refuse(error, "the host is longer than 253 characters");
    if (text[0] == '[')
        return fold_address(text, error);
    if (strchr(text, ':')) {
        g_autofree char *bracketed = g_strconcat("[", text, "]", NULL);
        return fold_address(bracketed, error);
    }

    g_autofree char *name = to_ascii(text, error);
    if (!name)
        return NULL;
    if (g_str_has_suffix(name, "."))
        name[strlen(name) - 1] = '\0';
    const char *fault = name_fault(name);
    if (fault)
        return refuse(error, fault);
    return ends_in_number(name) ? fold_address(name, error) : g_steal_pointer(&name);
}

static char *fold_pattern(const char *text, Error **error) {
    bool wild = g_str_has_prefix(text, "*.");
    if (strchr(text, ','))
        return refuse(error, "an entry is one host; give each on its own, without commas");
    if (strchr(text + wild, '*') || strcmp(text, "*") == 0)
        return refuse(error, "a wildcard is one leading '*.' before a domain");
    g_autofree char *host = host_fold(wild ? text + 2 : text, error);
    if (!host || !wild)
        return g_steal_pointer(&host);
    Address address;
    if (address_from_host(host, 0, &address))
        return refuse(error, "a wildcard covers names, not addresses");
    return g_strconcat("*.", host, NULL);
}

// Cuts an entry that was written as a URL, or a part of one, down to its host.
static const char *cut_to_host(char *entry, const char **why) {
    char *scheme_end = strstr(entry, "://");
    char *host = scheme_end ? scheme_end + 3 : entry;
    char *path = strpbrk(host, "/?#");
    if (path)
        *path = '\0';
    char *colon = strrchr(host, ':');
    bool has_port = colon && (host[0] == '[' ? colon[-1] == ']' : colon == strchr(host, ':'));
    if (has_port)
        *colon = '\0';

    *why = scheme_end ? "an entry is a host, not a URL"
           : path     ? "only hosts are matched, not paths or ranges"
           : has_port ? "ports are not restricted, so an entry names none"
                      : NULL;
    return host;
}

char *host_pattern_fold(const char *text, Error **error) {
    g_autofree char *entry = g_strstrip(g_strdup(text));
    const char *why;
    const char *host = cut_to_host(entry, &why);
    g_autofree char *pattern = fold_pattern(host, why ? NULL : error);
    if (pattern && !why)
        return g_steal_pointer(&pattern);
    if (pattern)
        error_set(error, ERROR_INPUT, "%s; write '%s'", why, pattern);
    else if (why)
        refuse(error, why);
    error_prefix(error, "'%s'", text);
    return NULL;
}

GHashTable *host_patterns_new(const char *const *entries) {
    GHashTable *patterns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *entries; entries++) {
        char *pattern = host_pattern_fold(*entries, NULL);
        if (pattern)
            g_hash_table_add(patterns, pattern);
    }
    return patterns;
}

bool host_pattern_covers(const char *pattern, const char *inner) {
    return pattern[0] == '*' ? g_str_has_suffix(inner, pattern + 1) : strcmp(pattern, inner) == 0;
}

bool host_is_localhost(const char *host) {
    return strcmp(host, "localhost") == 0 || g_str_has_suffix(host, ".localhost");
}

static bool has_entry(GHashTable *patterns, const char *pattern, bool (*accept)(const void *)) {
    const void *value = g_hash_table_lookup(patterns, pattern);
    return value && (!accept || accept(value));
}

bool host_listed(GHashTable *patterns, const char *host, bool (*accept)(const void *value)) {
    if (g_hash_table_size(patterns) == 0)
        return false;
    if (has_entry(patterns, host, accept))
        return true;
    // No label is empty, so the character before each dot can be overwritten to make "*.REST".
    g_autofree char *scratch = g_strdup(host);
    for (char *dot = scratch; *dot && (dot = strchr(dot + 1, '.'));) {
        dot[-1] = '*';
        if (has_entry(patterns, dot - 1, accept))
            return true;
    }
    return false;
}

bool host_in_list(const char *const *patterns, const char *host) {
    for (; *patterns; patterns++)
        if (host_pattern_covers(*patterns, host))
            return true;
    return false;
}
