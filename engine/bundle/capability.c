#include "engine/bundle/capability.h"

static const struct {
    const char *name, *heading;
} spellings[CAPABILITY_COUNT] = {
    [CAPABILITY_NETWORK] = {"network", "net"},  [CAPABILITY_FILESYSTEM] = {"filesystem", "fs"},
    [CAPABILITY_DATABASE] = {"database", "db"}, [CAPABILITY_CREDENTIAL] = {"credential", "cred"},
    [CAPABILITY_PROCESS] = {"process", "proc"},
};

bool capability_in(CapabilitySet set, Capability capability) {
    return (set & CAPABILITY_BIT(capability)) != 0;
}

const char *capability_name(Capability capability) {
    return spellings[capability].name;
}

bool capability_parse(const char *text, Capability *capability, Error **error) {
    g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
    for (Capability each = 0; each < CAPABILITY_COUNT; each++) {
        if (g_str_equal(word, spellings[each].name) || g_str_equal(word, spellings[each].heading)) {
            *capability = each;
            return true;
        }
    }
    g_autofree char *all = capabilities_format(CAPABILITY_BIT(CAPABILITY_COUNT) - 1);
    return error_set(error, ERROR_INPUT, "'%s' is not a capability; they are %s", text, all);
}

json_t *capabilities_json(CapabilitySet set) {
    json_t *names = json_array();
    for (Capability each = 0; each < CAPABILITY_COUNT; each++)
        if (capability_in(set, each))
            json_array_append_new(names, json_string(capability_name(each)));
    return names;
}

CapabilitySet capabilities_from_json(const json_t *names) {
    CapabilitySet set = 0;
    Capability capability;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_text(json_array_get(names, i));
        if (name && capability_parse(name, &capability, NULL))
            set |= CAPABILITY_BIT(capability);
    }
    return set;
}

char *capabilities_format(CapabilitySet set) {
    GString *text = g_string_new(set ? "" : "none");
    for (Capability each = 0; each < CAPABILITY_COUNT; each++)
        if (capability_in(set, each))
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", capability_name(each));
    return g_string_free(text, false);
}
