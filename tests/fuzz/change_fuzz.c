// Any list of changes, sandbox patches among them, is previewed or refused with a reason.
#include <stdint.h>

#include "engine/policy/draft.h"
#include "engine/policy/preview.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Policy *policy_with_a_bundle(void) {
    static const Platform platform = {.allow_private_net = true};
    g_autoptr(Policy) empty = policy_new("default", REGIME_CORDON, &platform);
    g_autoptr(Draft) draft = draft_new(empty);
    g_autoptr(Installed) bundle = installed_new_tampered(
        "crm", "1.0.0", "sha256:0", (const char *[]){"x.crm.job.run", NULL}, &(Consent){0});
    draft_put_bundle(draft, "crm", bundle);
    return draft_finish(draft, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(json_t) json = json_parse(data, size, "input", NULL);
    g_autoptr(GPtrArray) changes = changes_from_json(json, NULL);
    if (!changes)
        return 0;
    for (guint i = 0; i < changes->len; i++)
        if (((Change *)changes->pdata[i])->op == CHANGE_INSTALL)
            return 0;

    g_autoptr(Policy) policy = policy_with_a_bundle();
    g_autoptr(Error) error = NULL;
    g_autoptr(Preview) preview = preview_new(policy, changes, "fuzz", 1, &error);
    g_assert((preview == NULL) == (error != NULL));
    if (preview)
        json_decref(preview_to_json(preview));
    return 0;
}
