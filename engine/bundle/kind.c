#include "engine/bundle/kind.h"

#include <string.h>

enum {
    NET = CAPABILITY_BIT(CAPABILITY_NETWORK),
    FS = CAPABILITY_BIT(CAPABILITY_FILESYSTEM),
    DB = CAPABILITY_BIT(CAPABILITY_DATABASE),
    CRED = CAPABILITY_BIT(CAPABILITY_CREDENTIAL),
    PROC = CAPABILITY_BIT(CAPABILITY_PROCESS),
};

// The capabilities are Zebflow's own, also where they look short: mail has no Network there.
static const NodeKind kinds[] = {
    {{"n.http.request", "http.response.fetch"}, NET | FS | CRED, GUARD_CHECKED, OPERATION_HTTP},
    {{"n.browser.run", "browser.page.run"}, NET | CRED | PROC, GUARD_CHECKED},
    {{"n.ai.agent", "ai.text.generate"}, NET | CRED, GUARD_UNCHECKED},
    {{"n.pg.query", "postgres.query.run"}, NET | DB | CRED | PROC, GUARD_UNCHECKED},
    {{NULL, "pg.query.run"}, NET | DB | CRED | PROC, GUARD_UNCHECKED},
    {{"n.table.query", "table.query.run"}, NET | FS | DB | PROC, GUARD_UNCHECKED},
    {{"n.trigger.ws.client", "trigger.socket"}, NET | CRED, GUARD_UNCHECKED},
    {{"n.ws.client.send", NULL}, NET, GUARD_UNCHECKED},
    {{NULL, "ws.message.send"}, NET, GUARD_CONNECTION},
    {{"n.mail.send", "mail.message.send"}, CRED, GUARD_OVERLOOKED},
    {{NULL, "linux.command.run"}, PROC, GUARD_OVERLOOKED},
    // It edits the project's files, pipelines and credentials; Zebflow's own set is not known.
    {{NULL, "zebflow.command.run"}, FS | CRED | PROC},

    {{"n.script", "javascript.script.run"}, FS | PROC, GUARD_SCRIPT, OPERATION_SCRIPT},
    {{NULL, "script.result.run"}, FS | PROC, GUARD_SCRIPT, OPERATION_SCRIPT},
    {{NULL, "js.script.run"}, FS | PROC, GUARD_SCRIPT, OPERATION_SCRIPT},
    {{NULL, "typescript.script.run"}, FS | PROC, GUARD_SCRIPT},
    {{NULL, "ts.script.run"}, FS | PROC, GUARD_SCRIPT},
    {{"n.function.call", "function.result.call"}, PROC, GUARD_LOCAL, OPERATION_CALL},

    {{"n.logic.if", "logic.if"}, PROC, GUARD_LOCAL, OPERATION_IF},
    {{"n.logic.match", "logic.match"}, PROC, GUARD_LOCAL, OPERATION_MATCH},
    {{"n.logic.foreach", "logic.foreach"}, PROC},
    {{"n.logic.reduce", "logic.reduce"}, PROC},
    {{"n.logic.retry", "logic.retry"}},
    {{"n.logic.collect", "logic.collect"}},
    {{"n.concept", "logic.concept"}},

    {{"n.kv.get", "kv.entry.get"}, DB, GUARD_LOCAL, OPERATION_KV_GET},
    {{"n.kv.set", "kv.entry.put"}, DB, GUARD_LOCAL, OPERATION_KV_PUT},
    {{"n.kv.del", "kv.entry.delete"}, DB, GUARD_LOCAL, OPERATION_KV_DELETE},
    {{"n.kv.exists", "kv.entry.head"}, DB},
    {{"n.kv.incr", "kv.entry.increment"}, DB},
    {{"n.kv.expire", "kv.entry.expire"}, DB},
    {{"n.kv.publish", "kv.message.publish"}, DB},
    {{"n.sqlite.query", "sqlite.query.run"}, DB | PROC},
    {{"n.sqlite.mutate", NULL}, DB | PROC},
    {{"n.sekejap.query", "sekejap.query.run"}, DB | PROC},
    {{"n.sekejap.insert", "sekejap.record.create"}, DB},
    {{"n.table.convert", "table.data.convert"}, FS | DB | PROC},

    {{"n.fs.get", "fs.file.get"}, FS, GUARD_LOCAL, OPERATION_FILE_GET},
    {{"n.fs.put", "fs.file.put"}, FS, GUARD_LOCAL, OPERATION_FILE_PUT},
    {{"n.fs.save", NULL}, FS, GUARD_LOCAL, OPERATION_FILE_PUT},
    {{"n.fs.list", "fs.folder.list"}, FS, GUARD_LOCAL, OPERATION_FILE_LIST},
    {{"n.fs.delete", "fs.file.delete"}, FS, GUARD_LOCAL, OPERATION_FILE_DELETE},
    {{"n.fs.head", "fs.file.head"}, FS},
    {{"n.fs.copy", "fs.file.copy"}, FS},
    {{"n.fs.move", "fs.file.move"}, FS},
    {{"n.fs.mkdir", "fs.folder.create"}, FS},
    {{"n.fs.compress", "fs.archive.create"}, FS | PROC},
    {{"n.fs.decompress", "fs.archive.extract"}, FS | PROC},
    {{"n.fs.pdf.convert", "fs.pdf.convert"}, FS},
    {{"n.fs.image.thumbnail", "fs.image.thumbnail"}, FS},
    {{"n.fs.image.chromakey", "fs.image.chromakey"}, FS},
    {{"n.fs.svg.convert", "fs.image.render"}, FS},
    {{"n.fs.barcode.qr", "fs.barcode.render"}, FS},
    {{"n.fs.barcode.code128", NULL}, FS},
    {{"n.geo.convert", "geo.dataset.convert"}, FS},
    {{"n.geo.inspect", "geo.dataset.inspect"}, FS},
    {{"n.ms.publish", "mapserver.layer.publish"}, FS},
    {{"n.ms.unpublish", "mapserver.layer.unpublish"}, FS},
    {{"n.ms.get", "mapserver.layer.get"}, FS},
    {{"n.ms.list", "mapserver.layer.list"}, FS},
    {{"n.ai.tts", "ai.audio.generate"}, FS | CRED | PROC},
    {{"n.web.response", "web.response.send"}, FS | PROC},
    {{"n.web.static.generate", "web.site.generate"}, FS | PROC},
    {{"n.web.docs.generate", NULL}, FS | PROC},

    {{"n.auth.token.create", "auth.token.create"}, CRED},
    {{"n.auth.token.verify", "auth.token.verify"}, PROC},
    {{NULL, "auth.oauth.approve"}, CRED},
    // In 0.10 one kind holds every operation, signing with a credential among them.
    {{"n.crypto", "crypto.signature.sign"}, CRED},
    {{NULL, "crypto.signature.verify"}, CRED},
    {{NULL, "crypto.password.hash"}},
    {{NULL, "crypto.password.verify"}},
    {{NULL, "crypto.digest.create"}},
    {{NULL, "crypto.base64.encode"}},
    {{NULL, "crypto.base64.decode"}},
    {{NULL, "crypto.random.generate"}},

    {{"n.ws.emit", NULL}},
    {{"n.ws.sync_state", "ws.state.put"}},
    {{NULL, "ws.state.update"}},
    {{NULL, "ws.state.delete"}},

    {{"n.trigger.function", "trigger.function"}, 0, GUARD_LOCAL, OPERATION_TRIGGER},
    {{"n.trigger.manual", "trigger.manual"}, 0, GUARD_LOCAL, OPERATION_TRIGGER},
    {{"n.trigger.schedule", "trigger.schedule"}, 0, GUARD_LOCAL, OPERATION_TRIGGER},
    {{"n.trigger.webhook", "trigger.webhook"}, 0, GUARD_LOCAL, OPERATION_TRIGGER},
    {{"n.trigger.mcp", "trigger.mcp"}},
    {{"n.trigger.weberror", "trigger.error"}},
    {{"n.trigger.ws", "trigger.room"}},
    {{"n.trigger.kv.subscribe", "trigger.topic"}, DB},
    {{NULL, "trigger.repo"}},

    {{"n.input.text", "input.text"}},
    {{"n.input.number", "input.number"}},
    {{"n.input.boolean", "input.boolean"}},
    {{"n.input.json", "input.json"}},
    {{"n.input.file", "input.file"}},
    {{"n.input.files", "input.files"}},
    {{"n.input.image", "input.image"}},
    {{"n.input.audio", "input.audio"}},
    {{"n.input.video", "input.video"}},
};

const char *generation_name(Generation generation) {
    return generation == GENERATION_0_10 ? "0.10" : "0.11";
}

const NodeKind *kind_find(const char *name) {
    Generation generation = kind_generation(name);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_strcmp0(kinds[i].names[generation], name) == 0)
            return &kinds[i];
    return NULL;
}

bool kind_is_unchecked(const NodeKind *kind, const json_t *config) {
    // So that a network node added to the table is refused until it is given a guard.
    if (kind->guard == GUARD_LOCAL)
        return capability_in(kind->capabilities, CAPABILITY_NETWORK);
    if (kind->guard != GUARD_CONNECTION)
        return kind->guard == GUARD_UNCHECKED || kind->guard == GUARD_OVERLOOKED;
    const json_t *connection = json_object_get(config, "connection");
    if (json_is_string(connection))
        return json_string_length(connection) > 0;
    return connection && !json_is_null(connection);
}

CapabilitySet kind_curated_capabilities(const char *name) {
    static const char *const senders[] = {
        "n.ai.embedding",        "n.telegram.send",       "n.telegram.send.photo",
        "n.telegram.edit",       "ai.embedding.generate", "n.telegram.send.document",
        "telegram.message.send", "telegram.message.edit", NULL};
    static const char *const triggers[] = {"n.telegram.trigger", "trigger.telegram", NULL};
    if (g_strv_contains(senders, name))
        return NET | FS | CRED | PROC;
    return g_strv_contains(triggers, name) ? NET | FS | DB | CRED | PROC : 0;
}

bool kind_is_platform(const char *name) {
    return !g_str_has_prefix(name, "x.") && !g_str_has_prefix(name, "n.x.");
}

Generation kind_generation(const char *name) {
    return g_str_has_prefix(name, "n.") ? GENERATION_0_10 : GENERATION_0_11;
}

char *kind_answer_key(const char *name) {
    const char *verb = strrchr(name, '.');
    if (!verb || kind_generation(name) == GENERATION_0_10)
        return NULL;
    if (g_str_has_prefix(name, "trigger.") || g_str_equal(name, "logic.reduce") ||
        g_str_equal(name, "logic.collect"))
        return g_strdup(verb + 1);
    const char *noun = memrchr(name, '.', (size_t)(verb - name));
    if (!noun || g_str_equal(name, "web.response.send"))
        return NULL;
    return g_strndup(noun + 1, (size_t)(verb - noun - 1));
}
