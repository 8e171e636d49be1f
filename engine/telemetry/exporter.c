#include "engine/telemetry/exporter.h"

#include <string.h>

#include "base/version.h"
#include "engine/loop/transfer.h"
#include "engine/telemetry/otlp.h"

enum { LONGEST_BACKOFF_MS = 60000 };

static const struct SignalNames {
    const char *variable, *processor, *path, *resources, *scopes, *records;
    int64_t delay_ms;
} signals[] = {
    [SIGNAL_TRACES] = {"TRACES", "BSP", "v1/traces", "resourceSpans", "scopeSpans", "spans", 5000},
    [SIGNAL_LOGS] = {"LOGS", "BLRP", "v1/logs", "resourceLogs", "scopeLogs", "logRecords", 1000},
};

struct Exporter {
    const struct SignalNames *names;
    Transfers *transfers;
    CURL *easy;
    struct curl_slist *headers;
    struct event *timer;
    json_t *resource, *queue;
    size_t sending; // records at the head of the queue that are on their way
    int64_t capacity, batch, delay_ms;
    int64_t backoff_ms; // 0 while the collector is well
    int64_t dropped;
};

// The signal's own variable, or else the one for all signals.
static const char *setting(const struct SignalNames *names, const char *name) {
    const char *own = otlp_variable("OTEL_EXPORTER_OTLP_%s_%s", names->variable, name);
    return own ? own : otlp_variable("OTEL_EXPORTER_OTLP_%s", name);
}

// The specification has a value that cannot be read treated as unset.
static int64_t number_or(const char *text, int64_t usual) {
    int64_t value;
    return text && g_ascii_string_to_signed(text, 10, 1, 1000000, &value, NULL) ? value : usual;
}

static bool is_word(const char *text, const char *word) {
    return text && g_ascii_strcasecmp(text, word) == 0;
}

static char *endpoint_of(const struct SignalNames *names) {
    if (is_word(otlp_variable("OTEL_SDK_DISABLED"), "true") ||
        is_word(otlp_variable("OTEL_%s_EXPORTER", names->variable), "none"))
        return NULL;
    const char *own = otlp_variable("OTEL_EXPORTER_OTLP_%s_ENDPOINT", names->variable);
    const char *base = otlp_variable("OTEL_EXPORTER_OTLP_ENDPOINT");
    return own || !base ? g_strdup(own) : g_build_path("/", base, names->path, NULL);
}

static void on_sent(CURLcode result, void *data) {
    Exporter *exporter = data;
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(exporter->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(exporter->easy, CURLINFO_RETRY_AFTER, &retry_after);
    size_t sent = exporter->sending;
    exporter->sending = 0;
    if (result != CURLE_OK || status == 429 || (status >= 502 && status <= 504)) {
        exporter->backoff_ms = CLAMP(exporter->backoff_ms * 2, 500, LONGEST_BACKOFF_MS);
        int64_t jittered = (int64_t)((double)exporter->backoff_ms * g_random_double_range(0.5, 1));
        loop_timer_start(exporter->timer,
                         retry_after > 0 ? MIN(retry_after, 3600) * 1000 : jittered);
        return;
    }
    exporter->backoff_ms = 0;
    if (status / 100 != 2)
        exporter->dropped += (int64_t)sent;
    while (sent-- > 0)
        json_array_remove(exporter->queue, sent);
    if (json_array_size(exporter->queue) > 0)
        loop_timer_start(exporter->timer, 0);
}

static void send_batch(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data) {
    Exporter *exporter = data;
    exporter->sending = MIN(json_array_size(exporter->queue), (size_t)exporter->batch);
    json_t *records = json_array();
    for (size_t i = 0; i < exporter->sending; i++)
        json_array_append(records, json_array_get(exporter->queue, i));
    g_autoptr(json_t) request =
        json_pack("{s[{sO s[{s{ss ss} so}]}]}", exporter->names->resources, "resource",
                  exporter->resource, exporter->names->scopes, "scope", "name", "cordon", "version",
                  cordon_version, exporter->names->records, records);
    g_autofree char *body = json_format(request);
    curl_easy_setopt(exporter->easy, CURLOPT_POSTFIELDSIZE, (long)strlen(body));
    curl_easy_setopt(exporter->easy, CURLOPT_COPYPOSTFIELDS, body);
    transfer_start(exporter->transfers, exporter->easy, on_sent, exporter);
}

static size_t discard(G_GNUC_UNUSED const char *text, size_t size, size_t count,
                      G_GNUC_UNUSED void *data) {
    return size * count;
}

static struct curl_slist *headers_of(const struct SignalNames *names) {
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    g_autoptr(json_t) pairs = json_object();
    otlp_read_pairs(setting(names, "HEADERS"), pairs);
    const char *name;
    json_t *value;
    json_object_foreach (pairs, name, value) {
        g_autofree char *line = g_strconcat(name, ": ", json_string_value(value), NULL);
        headers = curl_slist_append(headers, g_strdelimit(line, "\r\n", ' '));
    }
    return headers;
}

static CURL *easy_for(const Exporter *exporter, const char *endpoint) {
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, endpoint);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, exporter->headers);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS,
                     (long)number_or(setting(exporter->names, "TIMEOUT"), 10000));
    curl_easy_setopt(easy, CURLOPT_SSLCERT, setting(exporter->names, "CLIENT_CERTIFICATE"));
    curl_easy_setopt(easy, CURLOPT_SSLKEY, setting(exporter->names, "CLIENT_KEY"));
    const char *authority = setting(exporter->names, "CERTIFICATE");
    if (authority)
        curl_easy_setopt(easy, CURLOPT_CAINFO, authority);
    return easy;
}

Exporter *exporter_new(Loop *loop, Signal signal, Error **error) {
    const struct SignalNames *names = &signals[signal];
    g_autofree char *endpoint = endpoint_of(names);
    if (!endpoint)
        return NULL;
    // A collector takes JSON on the same port as protobuf, so either HTTP setting will do.
    if (is_word(setting(names, "PROTOCOL"), "grpc")) {
        error_set(error, ERROR_INPUT,
                  "OTLP export is off: OTEL_EXPORTER_OTLP_PROTOCOL is grpc, and cordond sends "
                  "http/json");
        return NULL;
    }
    Exporter *exporter = g_new(Exporter, 1);
    *exporter = (Exporter){
        .names = names,
        .transfers = transfers_new(loop),
        .headers = headers_of(names),
        .timer = evtimer_new(loop_base(loop), send_batch, exporter),
        .resource = otlp_resource(),
        .queue = json_array(),
        .capacity = number_or(otlp_variable("OTEL_%s_MAX_QUEUE_SIZE", names->processor), 2048),
        .batch = number_or(otlp_variable("OTEL_%s_MAX_EXPORT_BATCH_SIZE", names->processor), 512),
        .delay_ms =
            number_or(otlp_variable("OTEL_%s_SCHEDULE_DELAY", names->processor), names->delay_ms),
    };
    exporter->easy = easy_for(exporter, endpoint);
    return exporter;
}

void exporter_free(Exporter *exporter) {
    transfer_cancel(exporter->transfers, exporter->easy);
    curl_easy_cleanup(exporter->easy);
    transfers_free(exporter->transfers);
    curl_slist_free_all(exporter->headers);
    event_free(exporter->timer);
    json_decref(exporter->resource);
    json_decref(exporter->queue);
    g_free(exporter);
}

bool exporter_has_room(Exporter *exporter) {
    bool room = json_array_size(exporter->queue) < (size_t)exporter->capacity;
    exporter->dropped += !room;
    return room;
}

void exporter_add(Exporter *exporter, json_t *record) {
    json_array_append_new(exporter->queue, record);
    size_t queued = json_array_size(exporter->queue);
    if (exporter->sending > 0 || exporter->backoff_ms > 0)
        return;
    if (queued == (size_t)MIN(exporter->batch, exporter->capacity))
        loop_timer_start(exporter->timer, 0);
    else if (queued == 1)
        loop_timer_start(exporter->timer, exporter->delay_ms);
}

int64_t exporter_dropped(const Exporter *exporter) {
    return exporter->dropped;
}
