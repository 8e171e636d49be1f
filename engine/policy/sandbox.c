#include "engine/policy/sandbox.h"

// The kill deadline stays this far behind the script's own, so that the latter is the one met.
enum { KILL_MARGIN_MS = 5 };

struct Sandbox {
    Patch all;
    const char **lists[SANDBOX_KEY_COUNT]; // the strings belong to `all`
};

static void set_number(Patch *patch, SandboxKey key, int64_t number) {
    json_decref(patch->values[key]);
    patch->values[key] = json_integer(number);
}

void sandbox_clamp(const Sandbox *sandbox, Patch *patch) {
    bool unbounded = sandbox_flag(sandbox, SANDBOX_ALLOW_UNBOUNDED_LIMITS);
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++) {
        const Option *option = sandbox_option(key);
        int64_t number = json_integer_value(patch->values[key]);
        if (patch->values[key] && option->liftable && !unbounded)
            set_number(patch, key, CLAMP(number, option->minimum, option->maximum));
    }
}

static void clamp(Sandbox *sandbox) {
    sandbox_clamp(sandbox, &sandbox->all);
    int64_t earliest_kill = sandbox_number(sandbox, SANDBOX_TIMEOUT_MS) + KILL_MARGIN_MS;
    if (sandbox_number(sandbox, SANDBOX_HOST_KILL_TIMEOUT_MS) < earliest_kill)
        set_number(&sandbox->all, SANDBOX_HOST_KILL_TIMEOUT_MS, earliest_kill);
}

static const char **borrow_entries(const json_t *list) {
    const char **entries = g_new0(const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        entries[i] = json_string_value(json_array_get(list, i));
    return entries;
}

Sandbox *sandbox_new(const Patch *platform, const Patch *project) {
    Sandbox *sandbox = g_atomic_rc_box_new0(Sandbox);
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++) {
        json_t *value = project->values[key] ? project->values[key] : platform->values[key];
        sandbox->all.values[key] = value ? json_incref(value) : sandbox_value_default(key);
        if (sandbox_option(key)->type == OPTION_LIST)
            sandbox->lists[key] = borrow_entries(sandbox->all.values[key]);
    }
    clamp(sandbox);
    return sandbox;
}

Sandbox *sandbox_for_bundles(const Sandbox *sandbox) {
    Patch borrowed = {0};
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++)
        if (!sandbox_option(key)->own_code_only)
            borrowed.values[key] = sandbox->all.values[key];
    return sandbox_new(&borrowed, &(Patch){0});
}

Sandbox *sandbox_narrow(const Sandbox *sandbox, const Patch *run, Error **error) {
    g_autoptr(Sandbox) narrowed = sandbox_new(&sandbox->all, run);
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++) {
        if (sandbox_value_widens(key, sandbox_value(sandbox, key), sandbox_value(narrowed, key))) {
            error_set(error, ERROR_REFUSED, "a run can only narrow the sandbox, and this widens %s",
                      sandbox_option(key)->name);
            return NULL;
        }
    }
    return g_steal_pointer(&narrowed);
}

Sandbox *sandbox_ref(const Sandbox *sandbox) {
    return g_atomic_rc_box_acquire((Sandbox *)sandbox);
}

static void sandbox_clear(void *data) {
    Sandbox *sandbox = data;
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++)
        g_free(sandbox->lists[key]);
    patch_clear(&sandbox->all);
}

void sandbox_unref(Sandbox *sandbox) {
    if (sandbox)
        g_atomic_rc_box_release_full(sandbox, sandbox_clear);
}

bool sandbox_flag(const Sandbox *sandbox, SandboxKey key) {
    return json_is_true(sandbox->all.values[key]);
}

int64_t sandbox_number(const Sandbox *sandbox, SandboxKey key) {
    return json_integer_value(sandbox->all.values[key]);
}

const char *sandbox_text(const Sandbox *sandbox, SandboxKey key) {
    return json_string_value(sandbox->all.values[key]);
}

const char *const *sandbox_list(const Sandbox *sandbox, SandboxKey key) {
    return sandbox->lists[key];
}

const json_t *sandbox_value(const Sandbox *sandbox, SandboxKey key) {
    return sandbox->all.values[key];
}

json_t *sandbox_to_json(const Sandbox *sandbox) {
    return patch_to_json(&sandbox->all);
}

bool sandbox_grants_network(const Sandbox *sandbox, SandboxKey *key) {
    bool any_host = sandbox_flag(sandbox, SANDBOX_ALLOW_NET);
    if (key)
        *key = any_host ? SANDBOX_ALLOW_NET : SANDBOX_EXTERNAL_FETCH_HOSTS;
    return any_host || sandbox_list(sandbox, SANDBOX_EXTERNAL_FETCH_HOSTS)[0];
}
