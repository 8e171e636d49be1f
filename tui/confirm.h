// The dialogs in which a command asks the operator: for consent to a preview, or for a secret.
#pragma once

#include "tui/state.h"

void confirm_preview(Console *console, Invocation *invocation, const Preview *preview);
void confirm_secret(Console *console, Invocation *invocation, const char *label);
