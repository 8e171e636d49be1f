// The filter language, and the packed form of a refusal.
#include <stdlib.h>

#include "engine/store/body.h"
#include "engine/store/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Packing what was unpacked must give the same bytes, or an export would not verify.
static void check_round_trip(const Refusal *refusal) {
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    body_pack(first, refusal);
    Body body;
    if (!body_unpack(&body, (Packed){first->str, first->len}))
        abort();
    body_pack(second, &body.refusal);
    if (!g_string_equal(first, second))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup((const char *)data, size);
    char *chain[] = {text, NULL};
    Refusal refusal = {.project = (char *)"default",
                       .bundle = text,
                       .chain = chain,
                       .refused_by = chain,
                       .host = text,
                       .message = text};
    g_autoptr(Filter) filter = filter_parse(text, INT64_C(1800000000000), NULL);
    for (FilterScope scope = FILTER_SOURCE; filter && scope <= FILTER_ROW; scope++)
        filter_admits(filter, scope, &refusal);
    check_round_trip(&refusal);
    Body body;
    if (body_unpack(&body, (Packed){(const char *)data, size}))
        check_round_trip(&body.refusal);
    return 0;
}
