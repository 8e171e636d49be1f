// A request to the proxy, then its response. What is forwarded must name one host, once.
#include <string.h>

#include "engine/gate/turn.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_forwarded(const Turn *turn, const Target *target) {
    g_autoptr(GString) head = g_string_ascii_down(turn_forward_head(turn, target));
    const char *host = strstr(head->str, "\r\nhost:");
    g_assert(host && !strstr(host + 2, "\nhost:"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *bytes = (const char *)data;
    Turn turn;
    turn_init(&turn);
    size_t used = turn_read_head(&turn, bytes, size);
    g_autoptr(Target) target = turn.head_read && !turn.malformed ? turn_target(&turn, NULL) : NULL;
    if (target && !turn_is_tunnel(&turn)) {
        check_forwarded(&turn, target);
        if (!turn.request_read)
            used += turn_read_body(&turn, bytes + used, size - used);
        used += turn_read_response(&turn, bytes + used, size - used);
    }
    g_assert(used <= size);
    turn_clear(&turn);
    return 0;
}
