// The inside of an invocation, shared by the files that start, steer and end it.
#pragma once

#include "tui/actions/arguments.h"
#include "tui/actions/invocation.h"

struct Invocation {
    Frontend *frontend;
    Client *client; // the front end may move to another while this runs
    void *tag;
    Arguments *arguments;
    GArray *kept; // of what invocation_keep() was given
    void *state;
    const char *blamed_file;
    const Preview *preview;
    void (*secret_answered)(Invocation *invocation, const char *value);
    bool undoes;
    int exit_status;
};

// It has no action and no options until `arguments` is replaced.
Invocation *invocation_new(Frontend *frontend, void *tag);
void invocation_free(Invocation *invocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invocation, invocation_free)
