// What the commands that cordonrc binds to keys stand for.
#pragma once

#include "tui/keymap.h"

// Fails for the bindings to a command that does not exist, one to a line.
bool bindings_check(const Keymap *keymap, Error **error);
// The words of a binding that starts with ':', without it.
GStrv binding_action_words(const Binding *binding);
