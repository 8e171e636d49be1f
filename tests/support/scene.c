#include "tests/support/scene.h"

void scene_install(TestEngine *engine, const char *name) {
    g_autofree char *host = g_strdup_printf("api.%s.test", name);
    bundle_install(engine, &(BundleSketch){.name = name, .hosts = host, .nodes = NODE_FETCH});
}

void scene_refuse(TestEngine *engine, const char *name, const char *host) {
    const ApiReply *reply = api_post(
        engine, "/v1/run", "{`kind`:`x.%s.job.run`,`config`:{`url`:`https://%s/`}}", name, host);
    assert_json(reply->json, "{`refused`:true}");
}

int64_t scene_revision(TestEngine *engine) {
    return json_integer_value(json_at(api_get(engine, "/v1/summary")->json, "revision"));
}

bool scene_allows_net(TestEngine *engine) {
    return json_is_true(
        json_at(api_get(engine, "/v1/patch")->json, "effective.dangerZone.allowNet"));
}

void scene_write_rc(const TestEngine *engine, const char *text) {
    g_free(write_file(engine->home, "cordonrc", text));
}

int scene_wait_for_selection(Screen *screen, const char *text) {
    g_autofree char *escaped = g_regex_escape_string(text, -1);
    g_autofree char *pattern = g_strconcat("^> .*", escaped, NULL);
    return screen_wait_for_pattern(screen, pattern);
}

void scene_drain_keys(Screen *screen) {
    screen_type(screen, ":drained");
    screen_wait_for(screen, ":drained");
    screen_type(screen, PRESS_CTRL_C);
    screen_wait_until_gone(screen, ":drained");
}
