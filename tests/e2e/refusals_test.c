// Stored refusals and the ledger, through the API of a real engine.
#include <string.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/socket.h"
#include "engine/store/store.h"
#include "tests/support/bundle.h"
#include "tests/support/store.h"

// Enough that a stream fills its socket many times over.
enum { STORED = 6000 };

// Every third is from feed, and hosts go round from h0.test to h9.test.
static int start_filled(void **state) {
    TestEngine *engine = *state = test_engine_new();
    TestStore *test = test_store_new(engine->home);
    for (int seq = 1; seq <= STORED; seq++) {
        g_autofree char *host = g_strdup_printf("h%d.test", seq % 10);
        test_store_refuse(test, seq % 3 ? "crm" : "feed", host, 0);
    }
    test_store_free(test);
    test_engine_launch(engine, "%s", "");
    return 0;
}

static void pages_go_both_ways_and_count(void **state) {
    assert_json(api_get(*state, "/v1/refusals?limit=2&count=1")->json,
                "{`rows`:[{`seq`:5999,`project`:`default`,`bundle`:`crm`,`chain`:[`crm`],"
                "`refused_by`:[`crm`],`node`:`call`,`run`:`r1`,`host`:`h9.test`,`port`:443,"
                "`revision`:3,`code`:`FW_EGRESS_UNDECLARED_HOST`},{`seq`:6000}],"
                "`older`:true,`newer`:false,`total`:6000,`last_seq`:6000,`pruned`:0}");
    assert_json(api_get(*state, "/v1/refusals?before=7&count=1&filter=bundle:feed")->json,
                "{`rows`:[{`seq`:3},{`seq`:6}],`older`:false,`newer`:true,`total`:2}");
    assert_json(api_get(*state, "/v1/refusals?after=3&limit=1&filter=h3.test&explain=1")->json,
                "{`rows`:[{`seq`:13,`check`:`the bundle's host list`}],`older`:true,`newer`:true}");
    assert_json(api_get(*state, "/v1/summary")->json, "{`refusals`:6000,`unrecorded`:0}");
}

static void a_group_has_a_filter_that_selects_its_rows(void **state) {
    const json_t *reply = api_get(*state, "/v1/refusals/groups?by=pair&limit=1&filter=!h0")->json;
    assert_json(reply, "{`total`:5400,`group_count`:18,`groups`:[{`bundle`:`crm`,`host`:`h1.test`,"
                       "`count`:400,`latest`:{`seq`:5981}}]}");
    g_autofree char *filter =
        g_uri_escape_string(json_text(json_at(reply, "groups.0.filter")), NULL, FALSE);
    assert_json(api_get(*state, "/v1/refusals?limit=0&count=1&filter=%s", filter)->json,
                "{`total`:400}");
}

static void a_histogram_counts_each_match_once(void **state) {
    const json_t *counts = json_object_get(
        api_get(*state, "/v1/refusals/histogram?buckets=9&filter=bundle:feed")->json, "counts");
    json_int_t sum = 0;
    for (size_t i = 0; i < json_array_size(counts); i++)
        sum += json_integer_value(json_array_get(counts, i));
    assert_int_equal(json_array_size(counts), 9);
    assert_int_equal(sum, STORED / 3);
}

static void projects_do_not_see_each_other_and_bad_questions_are_named(void **state) {
    api_change(*state, "default", "{`op`:`project_add`,`name`:`shop`}");
    assert_json(api_get(*state, "/v1/refusals?project=shop")->json, "{`rows`:[]}");
    assert_int_equal(api_get(*state, "/v1/refusals?project=absent")->status, 404);
    assert_contains(api_get(*state, "/v1/refusals/stream?filter=hots:x")->text, "mean 'host'");
    assert_contains(api_get(*state, "/v1/refusals/groups?by=colour")->text, "'colour' is not");
    assert_int_equal(api_get(*state, "/v1/refusals?limit=-1")->status, 400);
    assert_contains(api_get(*state, "/v1/ledger/export?since=soon")->text, "since: 'soon'");
    assert_int_equal(api_post(*state, "/v1/ledger/verify", "{`head`:{}}")->status, 400);
    assert_int_equal(api_post(*state, "/v1/ledger/backup", "{`path`:`here.db`}")->status, 400);
}

static int open_stream(const TestEngine *engine, const char *path, const char *headers) {
    int fd = socket_connect(engine->socket, SOCK_STREAM, NULL);
    g_autofree char *request = g_strdup_printf("GET %s HTTP/1.1\r\n%s\r\n", path, headers);
    assert_true(file_write_all(fd, request, strlen(request)));
    return fd;
}

static bool has_arrived(int fd, GString *text, const char *part) {
    char bytes[16384];
    for (ssize_t size; (size = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT)) > 0;)
        g_string_append_len(text, bytes, size);
    return strstr(text->str, part);
}

static void assert_ids(const char *text, int first, int last) {
    for (const char *at = text; (at = strstr(at, "\nid: ")); at++)
        assert_int_equal(g_ascii_strtoll(at + strlen("\nid: "), NULL, 10), first++);
    assert_int_equal(first, last + 1);
}

static void a_stalled_stream_holds_up_nobody_and_then_misses_nothing(void **state) {
    g_auto(Descriptor) stalled = open_stream(*state, "/v1/refusals/stream", "");
    g_auto(Descriptor) leaving = open_stream(*state, "/v1/ledger/export", "");
    assert_ids(api_get(*state, "/v1/refusals/stream?after=10")->text, 11, STORED);
    g_autoptr(GString) text = g_string_new(NULL);
    wait_until(has_arrived(stalled, text, "event: end"));
    assert_ids(text->str, 1, STORED);
}

static void a_followed_stream_resumes_and_shows_new_refusals(void **state) {
    g_auto(Descriptor) fd =
        open_stream(*state, "/v1/refusals/stream?follow=1&after=1", "Last-Event-ID: 5998\r\n");
    g_autoptr(GString) text = g_string_new(NULL);
    wait_until(has_arrived(fd, text, "id: 6000"));
    bundle_install(*state, &(BundleSketch){"live", .hosts = "api.test", .nodes = NODE_FETCH});
    api_post(*state, "/v1/run", "{`kind`:`x.live.job.run`,`config`:{`url`:`http://other.test/`}}");
    wait_until(has_arrived(fd, text, "\"host\":\"other.test\""));
    assert_ids(text->str, STORED - 1, STORED + 1);
}

static void the_ledger_verifies_exports_and_restores(void **state) {
    TestEngine *engine = *state;
    api_change(engine, "default", "{`op`:`patch_set`,`key`:`timeoutMs`,`value`:`500`}");
    assert_json(api_get(engine, "/v1/history?limit=1")->json, "[{`op`:`patch_set`}]");
    g_autoptr(json_t) head = json_incref(api_get(engine, "/v1/ledger/head")->json);
    g_autofree char *head_text = json_format(head);
    const char *folder = scratch_folder();
    g_autofree char *export =
        write_file(folder, "x.jsonl", api_get(engine, "/v1/ledger/export")->text);
    g_autofree char *backup = g_build_filename(folder, "backup.db", NULL);
    assert_int_equal(api_post(engine, "/v1/ledger/backup", "{`path`:`%s`}", backup)->status, 200);

    g_autofree char *cordond = built_program("cordond");
    g_autoptr(TestEngine) other = test_engine_new();
    const char *const *environment = (const char *const *)other->environment->pdata;
    g_autoptr(Process) verify =
        process_start((const char *[]){cordond, "--verify-export", export, NULL}, environment);
    assert_exit(process_wait(verify), 0);
    g_autoptr(Process) restore =
        process_start((const char *[]){cordond, "--restore", backup, NULL}, environment);
    assert_exit(process_wait(restore), 0);
    test_engine_launch(other, "%s", "");
    assert_json(api_post(other, "/v1/ledger/verify", "{`head`:%s}", head_text)->json,
                "{`ok`:true,`problems`:[]}");
    assert_json(api_get(other, "/v1/patch")->json, "{`effective`:{`timeoutMs`:500}}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_go_both_ways_and_count),
        cmocka_unit_test(a_group_has_a_filter_that_selects_its_rows),
        cmocka_unit_test(a_histogram_counts_each_match_once),
        cmocka_unit_test(projects_do_not_see_each_other_and_bad_questions_are_named),
        cmocka_unit_test(a_stalled_stream_holds_up_nobody_and_then_misses_nothing),
        cmocka_unit_test(a_followed_stream_resumes_and_shows_new_refusals),
        cmocka_unit_test(the_ledger_verifies_exports_and_restores),
    };
    return cmocka_run_group_tests(tests, start_filled, test_engine_teardown);
}
