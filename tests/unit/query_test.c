// Pages, counts, groups and histograms of refusals, also in a flood and under retention.
#include <string.h>

#include "engine/store/block.h"
#include "engine/store/query.h"
#include "tests/support/store.h"

typedef struct {
    Filter *filter;
    Scan *scan;
} Asked;

static void asked_clear(Asked *asked) {
    scan_free(asked->scan);
    filter_free(asked->filter);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Asked, asked_clear)

static int64_t now;

static Asked ask(TestStore *test, const char *text) {
    Filter *filter = filter_parse(text, now, NULL);
    assert_non_null(filter);
    return (Asked){filter,
                   scan_open(test->store, &(ScanRequest){"default", filter, .trends = true}, NULL)};
}

static int64_t count(TestStore *test, const char *text) {
    g_auto(Asked) asked = ask(test, text);
    return query_count(asked.scan, SPAN_ALL);
}

static void refuse_numbered(TestStore *test, const char *bundle, int number, int64_t time) {
    g_autofree char *host = g_strdup_printf("h%d.test", number);
    test_store_refuse(test, bundle, host, time);
}

typedef struct {
    const char *bundle;
    int host;
    int64_t time;
} Sample;

// The terms of a filter; each is absent where NULL or 0.
typedef struct {
    const char *bundle;
    int host;
    int since_minutes;
    int until_minutes;
} Question;

static char *question_text(const Question *question) {
    GString *text = g_string_new(NULL);
    if (question->bundle)
        g_string_append_printf(text, "bundle:%s ", question->bundle);
    if (question->host)
        g_string_append_printf(text, "!host:h%d*.test ", question->host);
    if (question->since_minutes)
        g_string_append_printf(text, "since:%dm ", question->since_minutes);
    if (question->until_minutes)
        g_string_append_printf(text, "until:%dm ", question->until_minutes);
    return g_string_free(text, FALSE);
}

static bool answers(const Sample *sample, const Question *question) {
    int first_digit = sample->host;
    while (first_digit > 9)
        first_digit /= 10;
    int64_t age = now - sample->time;
    return (!question->bundle || question->bundle == sample->bundle) &&
           first_digit != question->host &&
           (!question->since_minutes || age <= question->since_minutes * MS_PER_MINUTE) &&
           (!question->until_minutes || age > question->until_minutes * MS_PER_MINUTE);
}

enum { SAMPLES = 4000, PAGE = 7 };

static void check_page(TestStore *test, const Sample *samples, const Question *question, Span span,
                       Order order) {
    g_autoptr(GArray) inside = g_array_new(FALSE, FALSE, sizeof(int64_t));
    bool below = false, above = false;
    for (int64_t seq = 1; seq <= SAMPLES; seq++) {
        if (!answers(&samples[seq - 1], question))
            continue;
        below |= seq < span.first;
        above |= seq > span.last;
        if (seq >= span.first && seq <= span.last)
            g_array_append_val(inside, seq);
    }
    g_autofree char *text = question_text(question);
    g_auto(Asked) asked = ask(test, text);
    Page page = query_page(asked.scan, span, order, PAGE);
    g_autoptr(GArray) rows = page.rows;
    assert_int_equal(rows->len, MIN(inside->len, PAGE));
    guint skipped = order == NEWEST_FIRST ? inside->len - rows->len : 0;
    for (guint i = 0; i < rows->len; i++)
        assert_int_equal(g_array_index(rows, Found, i).seq,
                         g_array_index(inside, int64_t, skipped + i));
    assert_int_equal(page.older, below || skipped > 0);
    assert_int_equal(page.newer, above || skipped + rows->len < inside->len);
    assert_int_equal(query_count(asked.scan, span), inside->len);
}

static void check_summaries(TestStore *test, const Sample *samples, const Question *question) {
    g_autofree char *text = question_text(question);
    g_auto(Asked) for_groups = ask(test, text);
    g_auto(Asked) for_histogram = ask(test, text);
    g_autoptr(GPtrArray) groups = query_groups(for_groups.scan, GROUP_BUNDLE);
    Histogram histogram = query_histogram(for_histogram.scan, 40, now);
    g_autoptr(GArray) counts = histogram.counts;
    for (int i = 0; i < SAMPLES; i++) {
        if (!answers(&samples[i], question))
            continue;
        int64_t bucket = (samples[i].time - histogram.start) / histogram.step_ms;
        assert_in_range(bucket, 0, counts->len - 1);
        g_array_index(counts, int64_t, bucket)--;
        Group **group = (Group **)groups->pdata;
        while (strcmp((*group)->bundle, samples[i].bundle) != 0)
            group++;
        assert_int_equal(--(*group)->trend.count == 0, (*group)->latest.seq == i + 1);
    }
    for (guint i = 0; i < counts->len; i++)
        assert_int_equal(g_array_index(counts, int64_t, i), 0);
}

static int perhaps(GRand *random, int below) {
    return g_rand_boolean(random) ? g_rand_int_range(random, 1, below) : 0;
}

static void answers_equal_those_of_reading_every_row_though_the_clock_is_set_back(void **state) {
    static const char *const bundles[] = {"flood", "flood", "crm", "feed", NULL};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autofree Sample *samples = g_new(Sample, SAMPLES);
    int64_t time = now - 180 * MS_PER_MINUTE;
    for (int i = 0; i < SAMPLES; i++) {
        time += i % 1500 == 1000 ? -10 * MS_PER_MINUTE : g_rand_int_range(random, 0, 5500);
        int bundle = g_rand_int_range(random, 0, 4);
        samples[i] =
            (Sample){bundles[bundle], g_rand_int_range(random, 1, bundle < 2 ? 99999 : 30), time};
        refuse_numbered(*state, samples[i].bundle, samples[i].host, time);
    }
    for (int round = 0; round < 60; round++) {
        Question question = {bundles[g_rand_int_range(random, 1, 5)], perhaps(random, 4),
                             perhaps(random, 200), perhaps(random, 150)};
        int64_t edge = g_rand_int_range(random, 1, SAMPLES);
        check_page(*state, samples, &question, (Span){1, edge}, NEWEST_FIRST);
        check_page(*state, samples, &question, (Span){edge, SPAN_ALL.last}, OLDEST_FIRST);
        check_summaries(*state, samples, &question);
        if (round == 30) {
            test_store_close(*state);
            test_store_open(*state);
        }
    }
    assert_string_equal(test_store_problems(*state, NULL), "[]");
}

static void a_histogram_has_round_steps_and_ends_now(void **state) {
    int64_t minute = now - now % MS_PER_MINUTE;
    const int64_t times[] = {minute - 3 * MS_PER_MINUTE, minute - 1, minute - 1, minute};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        test_store_refuse(*state, "crm", "a.test", times[i]);
    g_auto(Asked) all = ask(*state, "");
    Histogram histogram = query_histogram(all.scan, 5, now);
    g_autoptr(GArray) counts = histogram.counts;
    assert_int_equal(histogram.step_ms, MS_PER_MINUTE);
    assert_memory_equal(counts->data, ((int64_t[]){0, 1, 0, 2, 1}), 5 * sizeof(int64_t));
}

static void a_flood_of_unique_hosts_is_one_group_and_loses_no_host(void **state) {
    for (int i = 0; i < CATALOG_CAUSES_PER_SOURCE + 200; i++)
        refuse_numbered(*state, "flood", i, 0);
    test_store_refuse(*state, "crm", "late.test", 0);
    g_auto(Asked) all = ask(*state, "");
    g_autoptr(GPtrArray) groups = query_groups(all.scan, GROUP_HOST);
    const Group *largest = groups->pdata[0];
    assert_int_equal(groups->len, CATALOG_CAUSES_PER_SOURCE + 2);
    assert_true(largest->other_hosts);
    assert_int_equal(largest->trend.count, 200);
    assert_int_equal(count(*state, "overflow:yes"), 200);

    g_auto(Asked) one = ask(*state, "h1199.test");
    g_autoptr(GPtrArray) found = query_groups(one.scan, GROUP_HOST);
    assert_int_equal(found->len, 1);
    assert_string_equal(((const Group *)found->pdata[0])->host, "h1199.test");
}

static bool is_within(TestStore *test, int64_t keep) {
    g_auto(StoreStatus) status = store_status(test->store, NULL);
    return status.refusals <= keep;
}

static void flood(TestStore *test, const char *bundle, int refusals) {
    for (int i = 0; i < refusals; i++) {
        refuse_numbered(test, bundle, i, 0);
        if (i % 100 == 0)
            test_store_settle(test);
    }
    test_store_settle(test);
    wait_until(is_within(test, test->keep_refusals));
}

static void a_flood_evicts_only_itself_under_a_signed_checkpoint(void **state) {
    TestStore *test = *state;
    test_store_close(test);
    test->keep_refusals = 500;
    test_store_open(test);
    test_store_change(test, "grant", COMMIT_OR_DROP);
    flood(test, "quiet", 40);
    flood(test, "flood", 3000);
    assert_int_equal(count(test, "bundle:quiet"), 40);
    assert_int_equal(count(test, "host:h2999.test"), 1);
    assert_int_equal(count(test, "host:h50.test"), 0);
    assert_int_equal(count(test, "run:r1"), count(test, ""));
    g_auto(StoreStatus) status = store_status(test->store, "default");
    assert_int_equal(status.refusals + status.pruned, 3040);

    test_store_close(test);
    test_store_open(test);
    flood(test, "second", 1000);
    assert_int_equal(count(test, "bundle:quiet"), 40);
    assert_in_range(count(test, "bundle:flood"), 200, 260);
    assert_string_equal(test_store_problems(test, NULL), "[]");
    test_store_edit(test, "DELETE FROM refusal WHERE seq = 20");
    assert_contains(test_store_problems(test, NULL), "refusal 21 (default, quiet)");
}

static void a_long_walk_meets_each_row_once_in_either_order_in_little_memory(void **state) {
    enum { BATCH = 1000, ROWS = 60 * BATCH };
    TestStore *test = *state;
    g_autofree Refusal *batch = g_new(Refusal, BATCH);
    for (int i = 0; i < BATCH; i++)
        batch[i] = (Refusal){.project = (char *)"default", .run = (char *)"r1"};
    for (int stored = 0; stored < ROWS; stored += BATCH)
        store_refuse_many(test->store, batch, BATCH);
    assert_int_equal(count(test, "run:r1"), ROWS);
    g_auto(Asked) asked = ask(test, "run:r1");
    g_autoptr(GPtrArray) groups = query_groups(asked.scan, GROUP_CODE);
    assert_int_equal(((const Group *)groups->pdata[0])->trend.count, ROWS);
    int64_t held = sqlite3_memory_used();
    g_clear_pointer(&asked.scan, scan_free);
    assert_in_range(held - sqlite3_memory_used(), 1, 1 << 20);
}

static void fill_blocks(TestStore *test, int blocks) {
    for (int i = 0; i < blocks * BLOCK_ROWS; i++) {
        g_autofree char *host = g_strdup_printf("h%d.test", i), *run = g_strdup_printf("Run%d", i);
        store_refuse_many(test->store,
                          &(Refusal){.project = (char *)"default",
                                     .code = REFUSAL_PRIVATE_ADDRESS,
                                     .host = i == 2500 ? (char *)"xn--bcher-kva.test" : host,
                                     .node = i == 2501 ? (char *)"Fetch[Ünit]" : NULL,
                                     .run = i == 2502 ? NULL : run},
                          1);
    }
    test_store_settle(test);
}

static void the_index_hides_no_match_in_any_spelling(void **state) {
    static const char *const filters[] = {"H2400.TEST",
                                          "host:H2400.test",
                                          "host:h2?99.* run:run2499,run2",
                                          "host:Bücher.test.",
                                          "host:xn--b*r-kva.????",
                                          "node:fetch[Ü*",
                                          "ünit",
                                          "fetch[",
                                          "run:RUN2400",
                                          "run:run24?0 host:h2400.test,absent.test",
                                          "run:-",
                                          "private h2400."};
    fill_blocks(*state, 3);
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (count(*state, filters[i]) != 1)
            fail_msg("'%s' does not find its one refusal", filters[i]);
    assert_int_equal(count(*state, "!absent"), 3 * BLOCK_ROWS);
    assert_int_equal(count(*state, "node:-"), 3 * BLOCK_ROWS - 1);
}

static void a_search_trusts_the_index_and_verification_does_not(void **state) {
    fill_blocks(*state, 3);
    assert_string_equal(test_store_problems(*state, NULL), "[]");
    test_store_edit(*state, "UPDATE block SET bytes = CAST(substr(bytes, 1, length(bytes) - 4096)"
                            " || zeroblob(4096) AS BLOB)");
    assert_int_equal(count(*state, "h2400.test"), 0);
    assert_contains(test_store_problems(*state, NULL), "the index of refusals does not match");
}

static void the_index_lists_no_row_that_was_pruned_before_its_block_was_full(void **state) {
    TestStore *test = *state;
    test_store_close(test);
    test->keep_refusals = BLOCK_ROWS - 50;
    test_store_open(test);
    flood(test, "flood", BLOCK_ROWS - 49);
    flood(test, "second", 49);
    assert_int_equal(count(test, "run:r1"), count(test, ""));
    assert_string_equal(test_store_problems(test, NULL), "[]");
}

static void a_sparkline_shows_new_refusals_after_the_clock_is_set_back_a_day(void **state) {
    const int64_t times[] = {now + MS_PER_DAY, now, now};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        test_store_refuse(*state, "crm", "a.test", times[i]);
    test_store_refuse(*state, "crm", "b.test", now + MS_PER_DAY);
    test_store_settle(*state);
    Trend tally = store_tally(((TestStore *)*state)->store, "default", "crm");
    assert_int_equal(trend_bucket(&tally, REFUSAL_STEP_MS, now, 0), 2);
    static const char *const filters[] = {"", "run:r1"};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        g_auto(Asked) asked = ask(*state, filters[i]);
        g_autoptr(GPtrArray) groups = query_groups(asked.scan, GROUP_BUNDLE);
        const Trend *trend = &((const Group *)groups->pdata[0])->trend;
        assert_int_equal(trend->count, 4);
        assert_int_equal(trend_bucket(trend, REFUSAL_STEP_MS, now, 0), 2);
    }
}

static void a_cancelled_scan_fails(void **state) {
    atomic_bool cancelled = true;
    g_autoptr(Filter) filter = filter_parse(NULL, now, NULL);
    g_autoptr(Scan) scan =
        scan_open(((TestStore *)*state)->store,
                  &(ScanRequest){"default", filter, .cancelled = &cancelled}, NULL);
    assert_false(scan_check(scan, NULL));
}

int main(void) {
    now = clock_wall_ms();
    const struct CMUnitTest tests[] = {
        STORE_TEST(answers_equal_those_of_reading_every_row_though_the_clock_is_set_back),
        STORE_TEST(a_histogram_has_round_steps_and_ends_now),
        STORE_TEST(a_flood_of_unique_hosts_is_one_group_and_loses_no_host),
        STORE_TEST(a_flood_evicts_only_itself_under_a_signed_checkpoint),
        STORE_TEST(a_long_walk_meets_each_row_once_in_either_order_in_little_memory),
        STORE_TEST(the_index_hides_no_match_in_any_spelling),
        STORE_TEST(a_search_trusts_the_index_and_verification_does_not),
        STORE_TEST(the_index_lists_no_row_that_was_pruned_before_its_block_was_full),
        STORE_TEST(a_sparkline_shows_new_refusals_after_the_clock_is_set_back_a_day),
        STORE_TEST(a_cancelled_scan_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
