#include "engine/policy/chain.h"

struct Chain {
    size_t depth;
    GStrv names;
};

static Chain *chain_take(GStrv names) {
    Chain *chain = g_atomic_rc_box_new(Chain);
    *chain = (Chain){.depth = g_strv_length(names), .names = names};
    return chain;
}

Chain *chain_enter(const Chain *outer, const char *bundle) {
    size_t depth = outer ? outer->depth : 0;
    GStrv names = g_new0(char *, depth + 2);
    for (size_t i = 0; i < depth; i++)
        names[i] = g_strdup(outer->names[i]);
    names[depth] = g_strdup(bundle);
    return chain_take(names);
}

Chain *chain_from_names(const char *const *names) {
    return names && names[0] ? chain_take(g_strdupv((GStrv)names)) : NULL;
}

Chain *chain_ref(const Chain *chain) {
    return chain ? g_atomic_rc_box_acquire((Chain *)chain) : NULL;
}

static void chain_clear(void *data) {
    Chain *chain = data;
    g_strfreev(chain->names);
}

void chain_unref(Chain *chain) {
    if (chain)
        g_atomic_rc_box_release_full(chain, chain_clear);
}

const char *const *chain_names(const Chain *chain) {
    static const char *const none[] = {NULL};
    return chain ? (const char *const *)chain->names : none;
}

const char *chain_innermost(const Chain *chain) {
    return chain ? chain->names[chain->depth - 1] : NULL;
}

const char *caller_kind(const Caller *caller) {
    return caller->kind ? caller->kind : "the";
}
