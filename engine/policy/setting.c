#include "engine/policy/setting.h"

Setting *setting_new(const json_t *value, int64_t expires, const Setting *fallback) {
    Setting *setting = g_atomic_rc_box_new(Setting);
    *setting = (Setting){json_incref((json_t *)value), expires, setting_ref(fallback)};
    return setting;
}

Setting *setting_replace(const Setting *current, const json_t *value, int64_t expires) {
    // Setting the same value again only moves its end.
    if (current && json_equal(current->value, value))
        current = current->fallback;
    return setting_new(value, expires, expires ? setting_at(current, expires) : NULL);
}

Setting *setting_ref(const Setting *setting) {
    return setting ? g_atomic_rc_box_acquire((Setting *)setting) : NULL;
}

static void setting_clear(void *data) {
    Setting *setting = data;
    json_decref(setting->value);
    setting_unref(setting->fallback);
}

void setting_unref(Setting *setting) {
    if (setting)
        g_atomic_rc_box_release_full(setting, setting_clear);
}

const Setting *setting_at(const Setting *setting, int64_t now) {
    while (setting && setting->expires && setting->expires <= now)
        setting = setting->fallback;
    return setting;
}

bool setting_equal(const Setting *left, const Setting *right) {
    if (left == right)
        return true;
    return left && right && left->expires == right->expires &&
           json_equal(left->value, right->value) && setting_equal(left->fallback, right->fallback);
}

json_t *setting_to_json(const Setting *setting) {
    if (!setting)
        return json_null();
    return json_pack("{s:O, s:I, s:o}", "value", setting->value, "expires",
                     (json_int_t)setting->expires, "fallback", setting_to_json(setting->fallback));
}

Setting *setting_from_json(const json_t *json) {
    const json_t *value = json_object_get(json, "value");
    if (!value)
        return NULL;
    g_autoptr(Setting) fallback = setting_from_json(json_object_get(json, "fallback"));
    return setting_new(value, json_integer_value(json_object_get(json, "expires")), fallback);
}
