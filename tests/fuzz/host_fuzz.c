// Folding twice gives what folding once does, and a URL rewritten for the transport names the same
// host and port. The input is only ever parsed.
#include <stdint.h>

#include "engine/net/host.h"
#include "engine/net/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_stable(char *(*fold)(const char *, Error **), const char *text) {
    g_autoptr(Error) error = NULL;
    g_autofree char *once = fold(text, &error);
    g_autofree char *twice = once ? fold(once, NULL) : NULL;
    g_assert((once == NULL) == (error != NULL));
    g_assert_cmpstr(once, ==, twice);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = size ? g_strndup((const char *)data, size) : g_strdup("");
    check_stable(host_fold, text);
    check_stable(host_pattern_fold, text);
    check_stable(address_rule_fold, text);

    g_autofree char *url = g_strconcat("http://", text, NULL);
    g_autoptr(Target) target = target_from_url(url, NULL);
    if (!target)
        return 0;
    g_autoptr(Target) again = target_from_url(target->url, NULL);
    g_assert(again && g_str_equal(again->host, target->host) && again->port == target->port);
    return 0;
}
