// The list of what changes to the patch and to rules replaced, newest last.
#pragma once

#include "engine/policy/draft.h"

// Notes what the draft replaced in `base`, under the revision that it is about to become.
void undo_remember(Draft *draft, const Policy *base);
// Reverses the latest change that still has an effect, and takes it off the list.
bool undo_latest(Draft *draft, int64_t now, Error **error);
