#include "views/feed.h"

#include "views/refusal.h"

enum { PAGE_ROWS = 100, WINDOW_ROWS = 400, MARGIN_ROWS = 50 };

// Each row holds a reference to the page that it came in.
typedef struct {
    const Refusal *refusal;
    const RefusalPage *page;
} Slot;

static void slot_clear(void *slot) {
    model_unref(((Slot *)slot)->page);
}

static int64_t seq_at(const Feed *feed, guint index) {
    return g_array_index(feed->window, Slot, index).refusal->seq;
}

static int64_t first_seq(const Feed *feed) {
    return feed->window->len ? seq_at(feed, 0) : 0;
}

static int64_t last_seq(const Feed *feed) {
    return feed->window->len ? seq_at(feed, feed->window->len - 1) : 0;
}

static void count_after(Source *source, int64_t after) {
    RefusalQuery query = {
        .filter = source->view->filter, .limit = 1, .after = after, .count = true};
    client_refusals(source->client, &query, source_receive, source);
}

static void ask_total(Source *source) {
    count_after(source, 0);
}

static void ask_unseen(Source *source) {
    count_after(source, ((const Feed *)source->view->state)->paused_at);
}

void feed_open(View *view) {
    static const SourceOps total = {.ask = ask_total, .topics = ON(TOPIC_REFUSALS)};
    static const SourceOps unseen = {.ask = ask_unseen, .topics = ON(TOPIC_REFUSALS)};
    Feed *feed = view->state;
    feed->window = g_array_new(FALSE, FALSE, sizeof(Slot));
    g_array_set_clear_func(feed->window, slot_clear);
    feed->total = view_add_source(view, &total);
    feed->unseen = view_add_source(view, &unseen);
    feed->histogram = view_add_source(view, &histogram_source);
}

void feed_close(View *view) {
    g_array_unref(((Feed *)view->state)->window);
}

void feed_ask(Source *source) {
    Feed *feed = source->view->state;
    RefusalQuery query = {.filter = source->view->filter, .limit = PAGE_ROWS, .explain = true};
    feed->asked = feed->next;
    feed->next = feed->paused_at ? FETCH_SAME : FETCH_NEWER;
    query.forward = feed->asked != FETCH_NEWEST && feed->asked != FETCH_OLDER;
    if (feed->asked == FETCH_NEWER) {
        query.after = feed->paused_at ? last_seq(feed) : feed->scanned;
    } else if (feed->asked == FETCH_OLDER) {
        query.before = first_seq(feed);
    } else if (feed->asked == FETCH_SAME) {
        query.after = MAX(first_seq(feed) - 1, 0);
        query.limit = MAX(feed->window->len, 1);
    }
    client_refusals(source->client, &query, source_receive, source);
}

// Rows that came after a pause stay out.
static void insert_page(Feed *feed, guint position, const RefusalPage *page) {
    for (size_t i = 0; i < page->rows.count; i++) {
        const Refusal *refusal = &page->rows.items[i];
        if (!feed->paused_at || refusal->seq <= feed->paused_at)
            g_array_insert_vals(feed->window, position++, &(Slot){refusal, model_ref(page)}, 1);
    }
}

static void take_older(Feed *feed, const RefusalPage *page) {
    insert_page(feed, 0, page);
    feed->has_older = page->older;
    if (feed->window->len > WINDOW_ROWS && feed->paused_at) {
        g_array_set_size(feed->window, WINDOW_ROWS);
        feed->has_newer = true;
    }
}

static void take_newer(Feed *feed, const RefusalPage *page) {
    insert_page(feed, feed->window->len, page);
    bool reached_pause =
        page->rows.count == 0 || page->rows.items[page->rows.count - 1].seq >= feed->paused_at;
    feed->has_newer = page->newer && !reached_pause;
    feed->scanned = MAX(page->last_seq, last_seq(feed));
    if (feed->window->len > WINDOW_ROWS) {
        g_array_remove_range(feed->window, 0, feed->window->len - WINDOW_ROWS);
        feed->has_older = true;
    }
}

static void show_window(View *view) {
    const Feed *feed = view->state;
    GPtrArray *items = g_ptr_array_sized_new(feed->window->len);
    for (guint i = 0; i < feed->window->len; i++)
        g_ptr_array_add(items, (void *)g_array_index(feed->window, Slot, i).refusal);
    view_set_items(view, items);
}

static void fetch(View *view, FeedFetch what) {
    ((Feed *)view->state)->next = what;
    source_fetch(view->main);
}

void feed_arrived(Source *source) {
    View *view = source->view;
    Feed *feed = view->state;
    const RefusalPage *page = source->reply;
    feed->pruned = page->pruned;
    if (feed->asked == FETCH_NEWER && !feed->paused_at && page->newer) {
        // More came than a page holds. Those in between page in when the operator scrolls up.
        fetch(view, FETCH_NEWEST);
        return;
    }
    if (feed->asked == FETCH_OLDER) {
        take_older(feed, page);
    } else {
        if (feed->asked != FETCH_NEWER) {
            g_array_set_size(feed->window, 0);
            feed->has_older = page->older;
        }
        take_newer(feed, page);
    }
    show_window(view);
    // The chart scans everything, so it lets the first rows go ahead.
    if (!feed->histogram->reply && !feed->histogram->busy)
        source_fetch(feed->histogram);
}

void feed_refresh(View *view) {
    Feed *feed = view->state;
    feed->next = feed->paused_at ? FETCH_SAME : FETCH_NEWEST;
    source_restart(view->main);
    source_restart(feed->total);
    if (feed->paused_at)
        source_fetch(feed->unseen);
    if (feed->histogram->reply)
        source_fetch(feed->histogram);
}

void feed_refilter(View *view) {
    Feed *feed = view->state;
    view_forget(view);
    g_array_set_size(feed->window, 0);
    feed->paused_at = feed->scanned = 0;
    feed_refresh(view);
}

void feed_notify(View *view, Topic topic) {
    Feed *feed = view->state;
    const Error *error = view_error(view);
    if (error && error->kind == ERROR_INPUT)
        return; // only another filter will do
    if (topic == TOPIC_LINK || (error && !view->main->busy)) {
        feed_refresh(view);
    } else if (topic == TOPIC_POLICY) {
        fetch(view, feed->paused_at ? FETCH_SAME : FETCH_NEWEST);
    } else {
        source_notify(feed->paused_at ? feed->unseen : view->main, topic);
        source_notify(feed->total, topic);
        source_notify(feed->histogram, topic);
    }
}

static Feed *feed_of(const View *view) {
    return view->class->shape == VIEW_FEED ? view->state : NULL;
}

void feed_shown(View *view, int first, int count) {
    const Feed *feed = view->state;
    if (feed->has_older && first < (feed->paused_at ? MARGIN_ROWS : 1) &&
        count < WINDOW_ROWS - PAGE_ROWS - MARGIN_ROWS)
        fetch(view, FETCH_OLDER);
    else if (feed->has_newer && first + count > view_count(view) - MARGIN_ROWS)
        fetch(view, FETCH_NEWER);
}

bool view_is_following(const View *view) {
    const Feed *feed = feed_of(view);
    return feed && !feed->paused_at;
}

void view_follow(View *view, bool follow) {
    Feed *feed = feed_of(view);
    if (!feed || follow == view_is_following(view) || (!follow && view_count(view) == 0))
        return;
    source_stop(view->main);
    source_reset(feed->unseen);
    feed->paused_at = follow ? 0 : last_seq(feed);
    feed->has_newer = false;
    fetch(view, follow ? FETCH_NEWEST : FETCH_SAME);
    if (!follow)
        source_fetch(feed->unseen);
}

void view_rewind(View *view) {
    view_follow(view, false);
    Feed *feed = feed_of(view);
    if (feed && feed->paused_at && feed->has_older) {
        feed->next = FETCH_OLDEST;
        source_restart(view->main);
    }
}
