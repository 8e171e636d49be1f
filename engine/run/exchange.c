#include "engine/run/exchange.h"

#include "base/clock.h"
#include "base/version.h"
#include "engine/policy/dispatch.h"
#include "engine/policy/egress.h"
#include "engine/run/decoding.h"
#include "engine/run/limit.h"
#include "engine/store/traffic.h"

enum { MAX_REDIRECTS = 10, INLINE_FREE_BYTES = 1 << 20 };

// What lasts for one request of the exchange.
typedef struct {
    Target *target;
    struct curl_slist *headers, *connect_to;
    Refusal *refusal;     // of the first address that was turned down
    bool address_allowed; // whether any was not
    Reply *reply;
    char why[CURL_ERROR_SIZE];
} Hop;

typedef struct {
    Task *task;
    ExchangeOptions options;
    int64_t deadline; // by the steady clock; 0 for none
    Outbound *outbound;
    GStrv credentials; // that bind it, to the last redirect
    CURL *easy;
    uint16_t redirects;
    bool secured; // an earlier hop used TLS
    Hop hop;
} Exchange;

static Runner *runner_of(const Exchange *exchange) {
    return exchange->task->run->runner;
}

static Egress egress_of(const Exchange *exchange) {
    return (Egress){task_caller(exchange->task), (const char *const *)exchange->credentials,
                    exchange->redirects, exchange->options.from_script};
}

static void free_reply(void *reply) {
    reply_free(reply);
}

static void on_reply_freed(void *reply G_GNUC_UNUSED) {
}

static void hop_clear(Exchange *exchange) {
    Hop *hop = &exchange->hop;
    // Handing a reply that was cut off at the limit back to the kernel takes many milliseconds.
    if (hop->reply && hop->reply->bytes->len > INLINE_FREE_BYTES)
        loop_offload(runner_of(exchange)->setup.loop, free_reply, on_reply_freed,
                     g_steal_pointer(&hop->reply));
    g_clear_pointer(&hop->target, target_free);
    g_clear_pointer(&hop->refusal, refusal_free);
    g_clear_pointer(&hop->reply, reply_free);
    curl_slist_free_all(hop->headers);
    curl_slist_free_all(hop->connect_to);
    *hop = (Hop){0};
}

static void exchange_free(void *data) {
    Exchange *exchange = data;
    transfer_cancel(runner_of(exchange)->transfers, exchange->easy);
    curl_easy_cleanup(exchange->easy);
    hop_clear(exchange);
    outbound_free(exchange->outbound);
    g_strfreev(exchange->credentials);
    g_free(exchange);
}

// Takes the error, and frees the exchange.
static void fail(Exchange *exchange, const char *cause, Error *error) {
    const ExchangeOptions *options = &exchange->options;
    options->done(exchange->task, &(ExchangeResult){NULL, error, cause}, options->data);
    error_free(error);
    task_release(exchange->task, exchange);
}

static void refuse(Exchange *exchange, Refusal *refusal) {
    fail(exchange, NULL, run_record(exchange->task->run, refusal));
}

static void fail_transport(Exchange *exchange, const char *cause, const char *why) {
    g_autofree char *safe = redact_text(vault_redactor(exchange->task->run->vault), why);
    Error *error = NULL;
    error_set(&error, ERROR_FAILED, "request to %s failed: %s", exchange->hop.target->host, safe);
    fail(exchange, cause, error);
}

static void fail_lookup(Exchange *exchange) {
    Error *error = NULL;
    error_set_code(&error, ERROR_FAILED, "FW_EGRESS_DNS",
                   "%s outbound host could not be resolved: %s", task_caller(exchange->task).kind,
                   exchange->hop.target->host);
    fail(exchange, NULL, error);
}

static bool admit_address(Exchange *exchange, const Address *address) {
    if (exchange->task->ended)
        return false;
    Hop *hop = &exchange->hop;
    Egress egress = egress_of(exchange);
    g_autoptr(Refusal) refusal =
        egress_check_address(run_policy(exchange->task->run), &egress, hop->target, address);
    hop->address_allowed |= !refusal;
    if (!refusal)
        return true;
    if (!hop->refusal)
        hop->refusal = g_steal_pointer(&refusal);
    return false;
}

static curl_socket_t open_socket(void *data, curlsocktype purpose G_GNUC_UNUSED,
                                 struct curl_sockaddr *to) {
    Address address;
    if (!address_from_socket(&to->addr, &address) || !admit_address(data, &address))
        return CURL_SOCKET_BAD;
    return socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
}

static void count_traffic(const Exchange *exchange, const Address *address) {
    const Task *task = exchange->task;
    if (run_is_rehearsal(task->run))
        return;
    // A bundle to which a secret was revealed can put it in a host name.
    g_autofree char *host =
        redact_text(vault_redactor(task->run->vault), exchange->hop.target->host);
    g_autofree char *private =
        address_scope(address) == ADDRESS_PUBLIC ? NULL : address_format(address);
    Traffic traffic = {task->run->project,
                       chain_names(task->scope->chain),
                       host,
                       exchange->hop.target->port,
                       private,
                       (const char *const *)exchange->credentials,
                       exchange->options.from_script};
    store_count_traffic(runner_of(exchange)->setup.store, &traffic);
}

// The last word before a byte is sent. A kept connection opens no socket, and the policy may have
// changed while a new one was being made.
static int check_connection(void *data, char *ip, char *local_ip G_GNUC_UNUSED, int port,
                            int local_port G_GNUC_UNUSED) {
    Exchange *exchange = data;
    Hop *hop = &exchange->hop;
    g_autoptr(Target) peer = target_from_host(ip, (uint16_t)port, NULL);
    if (exchange->task->ended || !peer || !peer->is_literal)
        return CURL_PREREQFUNC_ABORT;
    Egress egress = egress_of(exchange);
    g_clear_pointer(&hop->refusal, refusal_free);
    hop->address_allowed = false;
    hop->refusal = egress_check_target(run_policy(exchange->task->run), &egress, hop->target);
    if (hop->refusal || !admit_address(exchange, &peer->address))
        return CURL_PREREQFUNC_ABORT;
    count_traffic(exchange, &peer->address);
    return CURL_PREREQFUNC_OK;
}

static size_t take_header(char *line, size_t one G_GNUC_UNUSED, size_t size, void *data) {
    Exchange *exchange = data;
    return reply_add_header_line(exchange->hop.reply, line, size) ? size : CURL_WRITEFUNC_ERROR;
}

static size_t take_body(char *bytes, size_t one G_GNUC_UNUSED, size_t size, void *data) {
    Exchange *exchange = data;
    GString *body = exchange->hop.reply->bytes;
    curl_off_t announced = -1;
    curl_easy_getinfo(exchange->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    int64_t observed = MAX((int64_t)(body->len + size), announced);
    if (exchange->task->ended || !limit_check(exchange->task, SANDBOX_BODY_BYTES, observed))
        return CURL_WRITEFUNC_ERROR;
    g_string_append_len(body, bytes, (gssize)size);
    return size;
}

static void deliver(Exchange *exchange) {
    decoding_start(exchange->task, g_steal_pointer(&exchange->hop.reply),
                   exchange->hop.target->host, &exchange->options);
    task_release(exchange->task, exchange);
}

static void send_hop(Exchange *exchange);

static bool is_secure(const Target *target) {
    return g_str_has_prefix(target->url, "https:");
}

// A host's name is folded and then told to a resolver, or shown in a refusal. So where a redirect
// would make one out of a secret, the guard is given the redacted URL, which it refuses.
static char *without_secret_host(const Exchange *exchange, const char *location, const Target *to) {
    g_autofree char *redacted = redact_text(vault_redactor(exchange->task->run->vault), location);
    g_autoptr(Target) shown = target_from_url(redacted, NULL);
    bool is_plain = to && shown && g_str_equal(shown->host, to->host);
    return is_plain ? g_strdup(location) : g_steal_pointer(&redacted);
}

static void follow(Exchange *exchange, const char *location) {
    const Target *from = exchange->hop.target;
    g_autoptr(Target) to = target_from_url(location, NULL);
    bool same_host = to && g_str_equal(to->host, from->host);
    if (exchange->redirects == MAX_REDIRECTS) {
        fail_transport(exchange, "TRANSPORT", "too many redirects");
        return;
    }
    g_autofree char *url =
        same_host ? g_strdup(location) : without_secret_host(exchange, location, to);
    outbound_redirect(exchange->outbound, exchange->hop.reply->status, url,
                      same_host && to->port == from->port);
    exchange->secured |= is_secure(from);
    exchange->redirects++;
    hop_clear(exchange);
    send_hop(exchange);
}

static bool is_redirect(long status) {
    return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

static void on_transferred(CURLcode result, void *data) {
    Exchange *exchange = data;
    Hop *hop = &exchange->hop;
    if (exchange->task->ended)
        return;
    char *location = NULL;
    curl_easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &hop->reply->status);
    curl_easy_getinfo(exchange->easy, CURLINFO_REDIRECT_URL, &location);
    if (result != CURLE_OK && hop->refusal && !hop->address_allowed)
        refuse(exchange, g_steal_pointer(&hop->refusal));
    else if (result == CURLE_COULDNT_RESOLVE_HOST)
        fail_lookup(exchange);
    else if (result != CURLE_OK)
        fail_transport(exchange, hop->reply->status ? "READ_BODY" : "TRANSPORT",
                       *hop->why ? hop->why : curl_easy_strerror(result));
    else if (location && is_redirect(hop->reply->status))
        follow(exchange, location);
    else
        deliver(exchange);
}

static void set_guards(Exchange *exchange) {
    CURL *easy = exchange->easy;
    const RunnerSetup *setup = &runner_of(exchange)->setup;
    // A proxy from the environment would be the only address that the guard ever saw.
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, check_connection);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, exchange);
    // Secrets can be found only in a body that has been decompressed.
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    if (setup->config->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, setup->config->ca_file);
    else // libcurl parses the system's certificates once only where it has no folder of them too
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    const Address *resolved =
        platform_resolve(run_policy(exchange->task->run)->platform, exchange->hop.target->host);
    if (resolved) {
        g_autofree char *address = address_format(resolved);
        g_autofree char *rule = g_strconcat("::", address, NULL);
        exchange->hop.connect_to = curl_slist_append(NULL, rule);
        curl_easy_setopt(easy, CURLOPT_CONNECT_TO, exchange->hop.connect_to);
    }
}

static void set_request(Exchange *exchange) {
    CURL *easy = exchange->easy;
    const Outbound *outbound = exchange->outbound;
    Hop *hop = &exchange->hop;
    hop->headers = curl_slist_append(NULL, "Expect:");
    // Without a length, many servers answer these with 411.
    if (!outbound->body && http_method_has_body(outbound->method))
        hop->headers = curl_slist_append(hop->headers, "Content-Length: 0");
    for (guint i = outbound->headers->len; i-- > 0;) {
        // libcurl's append walks the whole list, so the list is built from its end.
        struct curl_slist *header = curl_slist_append(NULL, outbound->headers->pdata[i]);
        header->next = hop->headers;
        hop->headers = header;
    }
    g_autofree char *agent = g_strconcat("cordon/", cordon_version, NULL);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, agent);
    curl_easy_setopt(easy, CURLOPT_URL, hop->target->url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, hop->headers);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, outbound->method);
    curl_easy_setopt(easy, CURLOPT_NOBODY, (long)g_str_equal(outbound->method, "HEAD"));
    if (outbound->body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)outbound->body->len);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, outbound->body->str);
    }
}

static void set_reply(Exchange *exchange) {
    CURL *easy = exchange->easy;
    exchange->hop.reply = reply_new();
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, exchange->hop.why);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
    if (exchange->deadline)
        curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS,
                         (long)MAX(exchange->deadline - clock_steady_ms(), 1));
}

// A server that hosts many names goes by the Host header, so that name must be admitted too.
static Refusal *check_host_header(const Policy *policy, const Egress *egress, const char *header) {
    g_autofree char *url = g_strconcat("https://", header, NULL);
    g_autoptr(Target) named = NULL;
    return egress_check_url(policy, egress, url, &named);
}

static Refusal *check_hop(Exchange *exchange) {
    const Policy *policy = run_policy(exchange->task->run);
    const Outbound *outbound = exchange->outbound;
    Egress egress = egress_of(exchange);
    Refusal *refusal = egress_check_url(policy, &egress, outbound->url, &exchange->hop.target);
    if (!refusal && outbound->host_header)
        refusal = check_host_header(policy, &egress, outbound->host_header);
    if (!refusal && outbound->carried->len > 0)
        refusal = dispatch_check_use(policy, &egress.caller, CAPABILITY_CREDENTIAL);
    return refusal;
}

static void send_hop(Exchange *exchange) {
    Refusal *refusal = check_hop(exchange);
    if (refusal) {
        refuse(exchange, refusal);
    } else if (exchange->secured && exchange->outbound->carried->len > 0 &&
               !is_secure(exchange->hop.target)) {
        fail_transport(exchange, "TRANSPORT", "a redirect would send a secret without TLS");
    } else if (limit_spend_call(exchange->task)) {
        outbound_protect_login(exchange->outbound, exchange->task->run->vault,
                               exchange->hop.target->url);
        curl_easy_reset(exchange->easy);
        set_guards(exchange);
        set_request(exchange);
        set_reply(exchange);
        transfer_start(runner_of(exchange)->transfers, exchange->easy, on_transferred, exchange);
    }
}

static GStrv binding_credentials(const GPtrArray *carried, const GPtrArray *bound) {
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (guint i = 0; i < carried->len; i++)
        g_strv_builder_add(ids, carried->pdata[i]);
    for (guint i = 0; i < bound->len; i++)
        g_strv_builder_add(ids, bound->pdata[i]);
    return g_strv_builder_end(ids);
}

void exchange_start(Task *task, const HttpRequest *request, const ExchangeOptions *options) {
    if (request->body && !limit_check(task, SANDBOX_BODY_BYTES, (int64_t)request->body->len))
        return;
    g_autoptr(Error) error = NULL;
    Outbound *outbound = outbound_new(request, task->run->vault, run_policy(task->run), &error);
    if (!outbound) {
        options->done(task, &(ExchangeResult){NULL, error, "CONFIG"}, options->data);
        return;
    }
    if (!outbound_has_header(outbound, "x-request-id"))
        g_ptr_array_add(outbound->headers, g_strconcat("x-request-id: ", task->run->id, NULL));
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){
        .task = task,
        .options = *options,
        .deadline = options->timeout_ms ? clock_steady_ms() + options->timeout_ms : 0,
        .outbound = outbound,
        .credentials = binding_credentials(outbound->carried, task->scope->bound),
        .easy = curl_easy_init(),
    };
    task_hold(task, exchange, exchange_free);
    send_hop(exchange);
}
