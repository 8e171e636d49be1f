#include "engine/policy/refusal.h"

#include <stdarg.h>

static const struct {
    const char *name;
    const char *word;
    const char *check;
} codes[REFUSAL_CODE_COUNT] = {
    [REFUSAL_URL_INVALID] = {"FW_EGRESS_URL_INVALID", "invalid", "the URL check"},
    [REFUSAL_UNDECLARED_HOST] = {"FW_EGRESS_UNDECLARED_HOST", "undeclared",
                                 "the bundle's host list"},
    [REFUSAL_PRIVATE_ADDRESS] = {"FW_EGRESS_DENIED", "private", "the private-address guard"},
    [REFUSAL_CREDENTIAL_HOST] = {"FW_EGRESS_CREDENTIAL_HOST", "credential",
                                 "the credential's host list"},
    [REFUSAL_UNCHECKED_NODE] = {"FW_EGRESS_UNCHECKED_NODE", "unchecked",
                                "the ban on nodes whose destination cannot be read"},
    [REFUSAL_CAPABILITY] = {"capability_denied", "capability", "the consented capabilities"},
    [REFUSAL_SUSPENDED] = {"bundle_suspended", "suspended", "the operator's suspension"},
    [REFUSAL_DIGEST] = {"digest_mismatch", "digest", "the digest of the installed bytes"},
    [REFUSAL_SANDBOX] = {"sandbox_denied", "sandbox", "the script sandbox"},
    [REFUSAL_PATH] = {"path_denied", "path", "the file boundary"},
    [REFUSAL_LIMIT] = {"limit_exceeded", "limit", "a resource limit"},
    [REFUSAL_PROXY_BYPASS] = {"proxy_bypassed", "bypass", "the program's network namespace"},
    [REFUSAL_SERVER_NAME] = {"server_name_mismatch", "sni", "the tunnel's TLS server name"},
};

Refusal *refusal_new(RefusalCode code, const char *project, const Caller *caller,
                     const char *format, ...) {
    Refusal *refusal = g_new(Refusal, 1);
    va_list arguments;
    va_start(arguments, format);
    *refusal = (Refusal){
        .code = code,
        .project = g_strdup(project),
        .bundle = g_strdup(chain_innermost(caller->chain)),
        .chain = g_strdupv((GStrv)chain_names(caller->chain)),
        .refused_by = g_new0(char *, 1),
        .kind = g_strdup(caller->kind),
        .node = g_strdup(caller->node),
        .run = g_strdup(caller->run),
        .message = g_strdup_vprintf(format, arguments),
    };
    va_end(arguments);
    return refusal;
}

void refusal_free(Refusal *refusal) {
    if (!refusal)
        return;
    g_free(refusal->project);
    g_free(refusal->bundle);
    g_strfreev(refusal->chain);
    g_strfreev(refusal->refused_by);
    g_free(refusal->kind);
    g_free(refusal->node);
    g_free(refusal->run);
    g_free(refusal->host);
    g_free(refusal->subject);
    g_free(refusal->message);
    g_free(refusal);
}

void refusal_blame(Refusal *refusal, const char *bundle) {
    size_t count = g_strv_length(refusal->refused_by);
    refusal->refused_by = g_renew(char *, refusal->refused_by, count + 2);
    refusal->refused_by[count] = g_strdup(bundle);
    refusal->refused_by[count + 1] = NULL;
}

const char *refusal_code_name(RefusalCode code) {
    return codes[code].name;
}

const char *refusal_code_word(RefusalCode code) {
    return codes[code].word;
}

const char *refusal_check(const Refusal *refusal) {
    bool denied = refusal->code == REFUSAL_UNDECLARED_HOST &&
                  g_strcmp0(refusal->subject, REFUSAL_BY_DENIAL) == 0;
    return denied ? "the operator's denial" : codes[refusal->code].check;
}

bool refusal_code_parse(const char *text, RefusalCode *code) {
    for (RefusalCode each = 0; each < REFUSAL_CODE_COUNT; each++) {
        if (g_ascii_strcasecmp(text, codes[each].name) == 0 ||
            g_ascii_strcasecmp(text, codes[each].word) == 0) {
            *code = each;
            return true;
        }
    }
    return false;
}
