#include "engine/run/decoding.h"

#include "engine/run/limit.h"

// A larger reply is decoded off the loop.
enum { INLINE_DECODE_BYTES = 64 << 10 };

typedef struct {
    ExchangeOptions options;
    Reply *reply;
    Redactor *redactor;
    int64_t memory_cap, cost;
} Decoding;

static void decode(void *data) {
    Decoding *decoding = data;
    decoding->cost = reply_decode(decoding->reply, decoding->options.form, decoding->redactor,
                                  decoding->memory_cap);
}

static void on_decoded(Task *task, void *data) {
    const Decoding *decoding = data;
    if (!decoding->reply->body)
        limit_breach(task, SANDBOX_MEMORY_BYTES, decoding->memory_cap, decoding->cost);
    else
        decoding->options.done(task, &(ExchangeResult){decoding->reply}, decoding->options.data);
}

static void decoding_free(void *data) {
    Decoding *decoding = data;
    reply_free(decoding->reply);
    redactor_free(decoding->redactor);
    g_free(decoding);
}

// A host may also hand back a secret that it was sent in an earlier run.
static void protect_secrets_of(Run *run, const char *host) {
    GHashTableIter each;
    void *credential;
    g_hash_table_iter_init(&each, run_policy(run)->tables[TABLE_CREDENTIALS]);
    while (g_hash_table_iter_next(&each, NULL, &credential))
        if (credential_admits(credential, host))
            vault_protect(run->vault, credential);
}

void decoding_start(Task *task, Reply *reply, const char *host, const ExchangeOptions *options) {
    static const TaskJob job = {decode, on_decoded, decoding_free};
    protect_secrets_of(task->run, host);
    Decoding *decoding = g_new(Decoding, 1);
    *decoding = (Decoding){*options, reply, redactor_copy(vault_redactor(task->run->vault)),
                           sandbox_number(task_sandbox(task), SANDBOX_MEMORY_BYTES)};
    if (reply->header_bytes + reply->bytes->len > INLINE_DECODE_BYTES) {
        task_offload(task, NULL, &job, decoding);
        return;
    }
    decode(decoding);
    on_decoded(task, decoding);
    decoding_free(decoding);
}
