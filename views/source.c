#include "views/source.h"

#include "base/clock.h"
#include "views/ops.h"

// After a call, a source rests this many times as long as the call took. However large the reply,
// keeping it fresh then takes a bounded share of the engine and of the console.
enum { REST_FACTOR = 4, LONGEST_REST_MS = 5000 };

Source *source_new(const SourceOps *ops, View *view, Client *client) {
    Source *source = g_new(Source, 1);
    *source = (Source){.ops = ops, .view = view, .client = client};
    return source;
}

static void cancel_waits(Source *source) {
    g_clear_pointer(&source->rest, wait_cancel);
    g_clear_pointer(&source->expiry, wait_cancel);
}

void source_stop(Source *source) {
    client_cancel(source->client, source);
    cancel_waits(source);
    source->busy = source->awaited = false;
}

void source_reset(Source *source) {
    source_stop(source);
    model_unref(g_steal_pointer(&source->reply));
    g_clear_pointer(&source->error, error_free);
}

void source_free(Source *source) {
    source_reset(source);
    g_free(source);
}

static void ask(Source *source) {
    cancel_waits(source);
    source->busy = true;
    source->again = AGAIN_NEVER;
    source->asked = clock_steady_ms();
    if (source->ops->ask)
        source->ops->ask(source);
    else
        source->ops->fetch(source->client, source_receive, source);
}

void source_restart(Source *source) {
    source_stop(source);
    source->awaited = true;
    ask(source);
}

void source_fetch(Source *source) {
    if (source->busy)
        source->again = AGAIN_AT_ONCE;
    else
        ask(source);
}

static void on_rested(void *data) {
    Source *source = data;
    source->rest = NULL;
    ask(source);
}

static void on_expired(void *data) {
    Source *source = data;
    source->expiry = NULL;
    ask(source);
}

void source_expire(Source *source, int64_t delay_ms) {
    if (!source->expiry)
        source->expiry =
            client_loop_after(client_loop(source->client), delay_ms, on_expired, source);
}

static void ask_after_rest(Source *source) {
    int64_t delay = source->rest_until - clock_steady_ms();
    if (delay <= 0)
        ask(source);
    else if (!source->rest)
        source->rest = client_loop_after(client_loop(source->client), delay, on_rested, source);
}

void source_notify(Source *source, Topic topic) {
    if (source->ops->topics == 0 || (topic != TOPIC_LINK && !(source->ops->topics & ON(topic))))
        return;
    if (topic != TOPIC_REFUSALS && topic != TOPIC_ACTIVITY)
        source_fetch(source);
    else if (source->busy)
        source->again = MAX(source->again, AGAIN_AFTER_REST);
    else
        ask_after_rest(source);
}

void source_receive(void *data, const void *reply, const Error *error) {
    Source *source = data;
    source->busy = source->awaited = false;
    g_clear_pointer(&source->error, error_free);
    if (error) {
        source->error = error_copy(error);
    } else {
        const void *last = source->reply;
        source->reply = model_ref(reply);
        if (source->ops->arrived)
            source->ops->arrived(source);
        model_unref(last);
    }
    if (!source->busy) {
        int64_t now = clock_steady_ms();
        int64_t rest = MIN((now - source->asked) * REST_FACTOR, LONGEST_REST_MS);
        source->rest_until = now + MAX(rest, source->ops->spacing_ms);
        if (source->again == AGAIN_AT_ONCE)
            ask(source);
        else if (source->again == AGAIN_AFTER_REST)
            ask_after_rest(source);
    }
    view_changed(source->view);
}
