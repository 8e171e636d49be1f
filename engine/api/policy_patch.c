// The sandbox, key by key and layer by layer.
#include "engine/api/policy_replies.h"

static json_t *as_typed(const json_t *value) {
    g_autofree char *text = value ? sandbox_value_format(value) : NULL;
    return json_of_text(text);
}

static json_t *help_json(const Option *option) {
    if (option->type != OPTION_NUMBER)
        return json_string(option->help);
    return json_sprintf("%s From %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT ".", option->help,
                        option->minimum, option->maximum);
}

static json_t *key_json(const Policy *policy, SandboxKey key) {
    static const char *const types[] = {
        [OPTION_FLAG] = "bool",
        [OPTION_NUMBER] = "number",
        [OPTION_TEXT] = "text",
        [OPTION_LIST] = "list",
    };
    const Option *option = sandbox_option(key);
    const Setting *setting = policy_setting(policy, key);
    const json_t *platform = policy->platform->patch.values[key];
    const json_t *effective = sandbox_value(policy->sandbox, key);
    g_autoptr(json_t) standard = sandbox_value_default(key);

    json_t *object = json_pack("{s:s, s:s}", "key", option->name, "type", types[option->type]);
    json_object_set_new(object, "default", as_typed(standard));
    json_object_set_new(object, "platform", as_typed(platform));
    json_object_set_new(object, "project", as_typed(setting ? setting->value : NULL));
    json_object_set_new(object, "effective", as_typed(effective));
    json_object_set_new(object, "source",
                        json_string(setting    ? "project"
                                    : platform ? "platform"
                                               : "default"));
    json_object_set_new(object, "expires", json_of_time(setting ? setting->expires : 0));
    json_object_set_new(object, "widened",
                        json_boolean(sandbox_value_widens(key, standard, effective)));
    json_object_set_new(object, "inert", json_boolean(option->inert));
    json_object_set_new(object, "help", help_json(option));
    return object;
}

json_t *patch_reply(const Request *request, const Policy *policy, Error **error) {
    (void)request, (void)error;
    json_t *keys = json_array();
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++)
        json_array_append_new(keys, key_json(policy, key));
    g_auto(Patch) patch = {0};
    policy_patch(policy, &patch);
    return json_pack("{s:I, s:o, s:o, s:o}", "revision", (json_int_t)policy->revision, "effective",
                     sandbox_to_json(policy->sandbox), "project", patch_to_json(&patch), "keys",
                     keys);
}
