// The bundles that enclose a piece of running code, and where in them it stands.
#pragma once

#include <glib.h>
#include <stddef.h>

// Immutable and reference-counted. A NULL chain stands for the project's own code.
typedef struct Chain Chain;

// A new chain: `outer` with `bundle` inside it.
Chain *chain_enter(const Chain *outer, const char *bundle);
// From names, outermost first; NULL when there are none.
Chain *chain_from_names(const char *const *names);
Chain *chain_ref(const Chain *chain);
void chain_unref(Chain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chain, chain_unref)

// Outermost first, ending in NULL; never NULL itself.
const char *const *chain_names(const Chain *chain);
// NULL for the project's own code.
const char *chain_innermost(const Chain *chain);

// Who is asking for a decision. Every field is borrowed and may be NULL.
typedef struct {
    const Chain *chain;
    const char *kind; // the node's kind, or a program's name; messages begin with it
    const char *node;
    const char *run;
} Caller;

// The word that begins a message about the caller.
const char *caller_kind(const Caller *caller);
