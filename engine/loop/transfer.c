// Joins curl's multi-socket interface to libevent.
#include "engine/loop/transfer.h"

#include <glib.h>

enum { MAX_IDLE_CONNECTIONS = 128 };
// libcurl reads a fast sender a hundred times before it returns, so this bounds a turn of the loop.
enum { READ_BYTES = 4096 };

struct Transfers {
    Loop *loop;
    CURLM *multi;
    struct event *timer;
    GHashTable *watches; // socket -> struct event
    GHashTable *waiters; // CURL -> Waiter
};

typedef struct {
    TransferDone *done;
    void *data;
} Waiter;

static void report_finished(Transfers *transfers) {
    const CURLMsg *message;
    int left;
    while ((message = curl_multi_info_read(transfers->multi, &left))) {
        CURLcode result = message->data.result;
        Waiter waiter = *(Waiter *)g_hash_table_lookup(transfers->waiters, message->easy_handle);
        transfer_cancel(transfers, message->easy_handle);
        waiter.done(result, waiter.data);
    }
}

// The timer has no socket, and libevent's -1 for that is curl's CURL_SOCKET_TIMEOUT.
static void on_ready(evutil_socket_t socket, short what, void *data) {
    Transfers *transfers = data;
    int ready = (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0);
    int running;
    curl_multi_socket_action(transfers->multi, socket, ready, &running);
    report_finished(transfers);
}

static int watch_socket(CURL *easy G_GNUC_UNUSED, curl_socket_t socket, int wanted, void *data,
                        void *socket_data G_GNUC_UNUSED) {
    Transfers *transfers = data;
    g_hash_table_remove(transfers->watches, GINT_TO_POINTER(socket));
    if (wanted == CURL_POLL_REMOVE)
        return 0;
    short what = (short)(EV_PERSIST | (wanted & CURL_POLL_IN ? EV_READ : 0) |
                         (wanted & CURL_POLL_OUT ? EV_WRITE : 0));
    struct event *watch = event_new(loop_base(transfers->loop), socket, what, on_ready, transfers);
    g_hash_table_insert(transfers->watches, GINT_TO_POINTER(socket), watch);
    return event_add(watch, NULL);
}

static int set_timer(CURLM *multi G_GNUC_UNUSED, long ms, void *data) {
    Transfers *transfers = data;
    if (ms < 0)
        event_del(transfers->timer);
    else
        loop_timer_start(transfers->timer, ms);
    return 0;
}

Transfers *transfers_new(Loop *loop) {
    Transfers *transfers = g_new0(Transfers, 1);
    transfers->loop = loop;
    transfers->timer = evtimer_new(loop_base(loop), on_ready, transfers);
    transfers->watches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)event_free);
    transfers->waiters = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    transfers->multi = curl_multi_init();
    curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETDATA, transfers);
    curl_multi_setopt(transfers->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(transfers->multi, CURLMOPT_TIMERDATA, transfers);
    curl_multi_setopt(transfers->multi, CURLMOPT_MAXCONNECTS, (long)MAX_IDLE_CONNECTIONS);
    return transfers;
}

void transfers_free(Transfers *transfers) {
    GHashTableIter each;
    void *easy;
    g_hash_table_iter_init(&each, transfers->waiters);
    while (g_hash_table_iter_next(&each, &easy, NULL))
        curl_multi_remove_handle(transfers->multi, easy);
    curl_multi_cleanup(transfers->multi);
    g_hash_table_unref(transfers->waiters);
    g_hash_table_unref(transfers->watches);
    event_free(transfers->timer);
    g_free(transfers);
}

void transfer_start(Transfers *transfers, CURL *easy, TransferDone *done, void *data) {
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    // Otherwise ending a transfer waits, on the loop, for its name lookup to return.
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)READ_BYTES);
    g_hash_table_insert(transfers->waiters, easy, g_memdup2(&(Waiter){done, data}, sizeof(Waiter)));
    curl_multi_add_handle(transfers->multi, easy);
}

void transfer_cancel(Transfers *transfers, CURL *easy) {
    if (g_hash_table_remove(transfers->waiters, easy))
        curl_multi_remove_handle(transfers->multi, easy);
}
