// Every node and hook of Zebflow's curated bundles, against a loopback TLS origin.
#include <string.h>

#include "tests/support/rig.h"

#define TOKEN "123456:bot-TOKEN"

static int setup(void **state) {
    Rig *rig = g_new(Rig, 1);
    *rig = (Rig){test_engine_new(), origin_start_tls("api.telegram.org,api.openai.com")};
    *state = rig;
    int port = origin_port(rig->origin);
    test_engine_launch(rig->engine,
                       "--allow-private-net --ca-file %s --resolve api.telegram.org=127.0.0.1:%d "
                       "--resolve api.openai.com=127.0.0.1:%d --resolve openrouter.ai=127.0.0.1:%d",
                       origin_ca_file(rig->origin), port, port, port);
    origin_answer(rig->origin,
                  "{`ok`:true,`result`:{`message_id`:9},`data`:[{`embedding`:[0.5]}]}");
    return 0;
}

static void install(Rig *rig, const char *folder) {
    g_autofree char *path = public_data(folder);
    const char *name = strrchr(folder, '/') + 1;
    api_change(rig->engine, "default", "{`op`:`install`,`path`:`%s`,`platform`:true}", path);
    rig_admit(rig, name);
    api_change(rig->engine, "default", "{`op`:`credential_set`,%s}",
               g_str_equal(name, "telegram")
                   ? "`name`:`bot`,`kind`:`telegram_bot`,`hosts`:[`api.telegram.org`],"
                     "`secrets`:{`token`:`" TOKEN "`,`webhook_secret`:`hook-secret`}"
                   : "`name`:`ai`,`kind`:`openai`,`hosts`:[`api.openai.com`,`openrouter.ai`],"
                     "`secrets`:{`api_key`:`" TOKEN "`}");
}

// `body` is what the origin must have been sent.
static void assert_delivered(Rig *rig, const json_t *reply, const char *method, const char *body) {
    assert_ran(reply);
    g_autofree char *text = json_format(reply);
    assert_lacks(text, TOKEN);
    const json_t *request = origin_request(rig->origin, -1);
    g_autofree char *target = g_strconcat("/bot" TOKEN "/", method, NULL);
    assert_string_equal(json_member_text(request, "target"), target);
    g_autoptr(json_t) sent = json_make("%s", json_member_text(request, "body"));
    assert_json(sent, body);
}

static const json_t *run_hook(Rig *rig, const char *kind, const char *config, const char *hook) {
    return api_post(rig->engine, "/v1/run",
                    "{`kind`:`%s`,`config`:{%s},`hook`:`%s`,"
                    "`input`:{`platform`:{`public_url`:`https://me.test`}}}",
                    kind, config, hook)
        ->json;
}

static void telegram_of_0_10_runs(void **state) {
    Rig *rig = *state;
    install(rig, "zebflow/0.10/telegram");
    static const char bot[] = "`bot_credential_id`:`bot`";
    static const char *const nodes[][3] = {
        {"n.telegram.send", "sendMessage", "{`chat_id`:1,`text`:`hi`}"},
        {"n.telegram.edit", "editMessageText", "{`chat_id`:1,`text`:`ho`}"},
        {"n.telegram.send.photo", "sendPhoto", "{`chat_id`:1,`photo`:`p`}"},
        {"n.telegram.send.document", "sendDocument", "{`chat_id`:1,`document`:`d`}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        assert_delivered(rig, rig_node(rig, nodes[i][0], bot, nodes[i][2]), nodes[i][1],
                         nodes[i][2]);
    assert_json(rig_node(rig, "n.telegram.trigger", bot, "{`body`:{`message`:{`text`:`yo`}}}"),
                "{`payload`:{`text`:`yo`}}");
    assert_delivered(rig, run_hook(rig, "n.telegram.trigger", bot, "on_activate"), "setWebhook",
                     "{`url`:`https://me.test/hook`}");
    assert_delivered(rig, run_hook(rig, "n.telegram.trigger", bot, "on_deactivate"),
                     "deleteWebhook", "{}");
    assert_contains(rig_message(rig_node(rig, "n.telegram.send", "", "{}")),
                    "bot_credential_id is required");
}

#define BOT "`credential_id`:`bot`"

static void telegram_of_0_11_runs(void **state) {
    Rig *rig = *state;
    install(rig, "zebflow/0.11/telegram");
    const json_t *sent =
        rig_node(rig, "telegram.message.send", BOT ",`recipient`:`1`,`text`:`hi`", "{}");
    assert_delivered(rig, sent, "sendMessage", "{`chat_id`:`1`,`text`:`hi`}");
    assert_json(sent, "{`payload`:{`message`:{`id`:9}}}");
    assert_delivered(
        rig,
        rig_node(rig, "telegram.message.edit", BOT ",`recipient`:`1`,`id`:9,`text`:`ho`", "{}"),
        "editMessageText", "{`message_id`:9,`text`:`ho`}");
    assert_delivered(rig, run_hook(rig, "trigger.telegram", BOT, "on_activate"), "setWebhook",
                     "{`url`:`https://me.test/hook`,`secret_token`:`hook-secret`}");
    assert_delivered(rig, run_hook(rig, "trigger.telegram", BOT, "on_deactivate"), "deleteWebhook",
                     "{}");
    assert_contains(
        rig_message(rig_node(rig, "telegram.message.send", BOT ",`recipient`:` `", "{}")),
        "recipient is required");
    assert_contains(rig_message(rig_node(rig, "telegram.message.send",
                                         BOT ",`recipient`:`1`,`text`:`a`,`format`:`rtf`", "{}")),
                    "not one of text, markdown, html");
}

static void a_trigger_checks_the_secret_header_of_a_delivery(void **state) {
    Rig *rig = *state;
    install(rig, "zebflow/0.11/telegram");
    assert_json(rig_node(rig, "trigger.telegram", BOT,
                         "{`headers`:{`x-telegram-bot-api-secret-token`:`hook-secret`},"
                         "`body`:{`message`:{`text`:`yo`}}}"),
                "{`payload`:{`telegram`:{`text`:`yo`}}}");
    assert_ended_by(rig_node(rig, "trigger.telegram", BOT,
                             "{`headers`:{`X-Telegram-Bot-Api-Secret-Token`:`guess`}}"),
                    "FW_WEBHOOK_SECRET_MISMATCH");
    assert_ended_by(rig_node(rig, "trigger.telegram", BOT, "{`headers`:{}}"),
                    "FW_WEBHOOK_SECRET_MISSING");
}

static void assert_embedding_was_asked(Rig *rig) {
    assert_json(origin_request(rig->origin, -1),
                "{`target`:`/v1/embeddings`,`headers`:{`authorization`:`Bearer " TOKEN "`}}");
}

static void embedding_of_0_10_runs(void **state) {
    Rig *rig = *state;
    install(rig, "zebflow/0.10/openai-embedding");
    assert_json(rig_node(rig, "n.ai.embedding", "`credential_id`:`ai`", "{`text`:`hi`}"),
                "{`payload`:{`embeddings`:[[0.5]]}}");
    assert_embedding_was_asked(rig);
}

static void embedding_of_0_11_runs(void **state) {
    Rig *rig = *state;
    install(rig, "zebflow/0.11/openai-embedding");
    assert_json(rig_node(rig, "ai.embedding.generate",
                         "`provider`:`openai`,`credential_id`:`ai`,`text`:[`hi`]", "{}"),
                "{`payload`:{`embedding`:{`vectors`:[[0.5]]}}}");
    assert_embedding_was_asked(rig);
    assert_ended_by(rig_node(rig, "ai.embedding.generate",
                             "`provider`:`openrouter`,`credential_id`:`ai`,`text`:[`hi`]", "{}"),
                    "FW_NODE_PACKAGE_CONFIG");
}

static void a_certificate_for_another_name_gets_no_request(void **state) {
    Rig *rig = *state;
    g_autofree char *address = g_strdup_printf("127.0.0.1:%d", origin_port(rig->origin));
    rig_patch(rig, "privateNet.allow", address);
    assert_ended_by(rig_node(rig, "n.http.request", "`url`:`https://openrouter.ai/`", "{}"),
                    "FW_NODE_HTTP_REQUEST_TRANSPORT");
    assert_int_equal(origin_request_count(rig->origin), 0);
    assert_ran(rig_node(rig, "n.http.request", "`url`:`https://api.openai.com/`", "{}"));
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, rig_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(telegram_of_0_10_runs),
        TEST(telegram_of_0_11_runs),
        TEST(a_trigger_checks_the_secret_header_of_a_delivery),
        TEST(embedding_of_0_10_runs),
        TEST(embedding_of_0_11_runs),
        TEST(a_certificate_for_another_name_gets_no_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
