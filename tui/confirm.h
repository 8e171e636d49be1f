// The dialogs in which a command asks the operator: for consent to a preview, or for a secret.
#pragma once

#include "tui/state.h"

// Where the change could be staged instead, the operator's wish for that sets `*put_off`, which
// lives as long as the invocation. Elsewhere it is NULL.
void confirm_preview(Console *console, Invocation *invocation, const Preview *preview,
                     bool *put_off);
void confirm_secret(Console *console, Invocation *invocation, const char *label);
