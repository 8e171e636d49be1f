// What a handler in the action table works with: its arguments, and ways to report.
#pragma once

#include "tui/actions/action.h"

Frontend *invocation_frontend(const Invocation *invocation);
// Pass the invocation as the `data` of calls on it: they are then cancelled when the run ends.
Client *invocation_client(const Invocation *invocation);

// NULL past the last.
const char *invocation_operand(const Invocation *invocation, size_t index);
// From `index` on, ending in NULL.
const char *const *invocation_operands(const Invocation *invocation, size_t index);
// These take the name without dashes, of the action's own options or the global ones.
bool invocation_has(const Invocation *invocation, const char *option);
// NULL when it was not given.
const char *invocation_option(const Invocation *invocation, const char *option);
// Every value of an option that repeats.
Strings invocation_values(const Invocation *invocation, const char *option);

// Frees `data` with `destroy` when the run ends. Returns `data`.
void *invocation_keep(Invocation *invocation, void *data, GDestroyNotify destroy);
// A handler's own state between callbacks, which it has kept.
void invocation_set_state(Invocation *invocation, void *state);
void *invocation_state(const Invocation *invocation);

void invocation_say(Invocation *invocation, const char *format, ...) G_GNUC_PRINTF(2, 3);
void invocation_progress(Invocation *invocation, const char *format, ...) G_GNUC_PRINTF(2, 3);
void invocation_show_page(Invocation *invocation, const Page *page);
// Ends the run, too.
void invocation_show_view(Invocation *invocation, const char *view, const char *subject,
                          const char *filter);
// With --json, prints the reply and returns true.
bool invocation_print_json(Invocation *invocation, const void *reply);
// An OnReply that does just that, and ends the run.
void invocation_print_reply(void *invocation, const void *reply, const Error *error);

// Previews the changes, asks, applies, and ends the run.
void invocation_propose(Invocation *invocation, const Changes *changes);
// `answered` gets the value unless the operator cancels, which ends the run.
void invocation_ask_secret(Invocation *invocation, const char *label,
                           void (*answered)(Invocation *invocation, const char *value));

// Names the file in later errors about bad input, for an engine that sees only its contents.
void invocation_blame(Invocation *invocation, const char *file);
// Ends the run with this error.
void invocation_fail(Invocation *invocation, ErrorKind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
// Ends the run because the operator declined.
void invocation_cancel(Invocation *invocation);
// Ends the run if there is an error, and says whether it did.
bool invocation_failed(Invocation *invocation, const Error *error);
// Ends the run with this exit status and no message.
void invocation_exit(Invocation *invocation, int status);
int invocation_exit_status(const Invocation *invocation);
