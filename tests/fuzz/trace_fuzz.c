// What is read from an attached Zebflow: a run's trace, and a project's settings.
#include "engine/zebflow/capture.h"
#include "engine/zebflow/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Platform platform;
    g_autoptr(Policy) policy = policy_new("acme/shop", REGIME_ZEBFLOW, &platform);
    g_autoptr(json_t) trace = json_parse(data, size, "input", NULL);
    g_autoptr(GPtrArray) refusals = g_ptr_array_new();
    trace_find_refusals(policy, &(TracedRun){"run", 1, trace}, refusals);
    for (guint i = 0; i < refusals->len; i++)
        refusal_free(refusals->pdata[i]);
    g_free(capture_level((const char *)data, size));
    return 0;
}
