#include "engine/run/scope.h"

#include "engine/run/home.h"

// Takes `chain` and `owner`.
static Scope *scope_new(const Scope *outer, Chain *chain, char *owner) {
    Scope *scope = g_new0(Scope, 1);
    scope->chain = chain;
    scope->owner = owner;
    scope->placeholders = json_object();
    scope->bound = g_ptr_array_new_with_free_func(g_free);
    scope->depth = outer ? outer->depth + 1 : 0;
    scope->budget = outer ? outer->budget : &scope->own_budget;
    for (guint i = 0; outer && chain && i < outer->bound->len; i++)
        g_ptr_array_add(scope->bound, g_strdup(outer->bound->pdata[i]));
    return scope;
}

Scope *scope_of_project(const char *project) {
    return scope_new(NULL, NULL, g_strdup(project));
}

Scope *scope_of_bundle(const Scope *outer, const char *project, const Installed *bundle) {
    Scope *scope = scope_new(outer, chain_enter(outer->chain, bundle->name),
                             g_strjoin("/", project, bundle->name, bundle->digest, NULL));
    scope->home = home_name(bundle);
    if (!outer->chain)
        scope->budget = &scope->own_budget;
    return scope;
}

Scope *scope_of_call(const Scope *outer, const char *project, bool released) {
    if (released || !outer->chain)
        return scope_new(outer, NULL, g_strdup(project));
    Scope *scope = scope_new(outer, chain_ref(outer->chain), g_strdup(outer->owner));
    scope->home = g_strdup(outer->home);
    return scope;
}

void scope_free(Scope *scope) {
    g_clear_pointer(&scope->chain, chain_unref);
    g_free(scope->owner);
    g_free(scope->home);
    json_decref(scope->placeholders);
    g_ptr_array_unref(scope->bound);
    g_free(scope);
}
