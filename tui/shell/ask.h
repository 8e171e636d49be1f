// Questions on the terminal that standard input is.
#pragma once

#include "base/error.h"

// These return a new string, or NULL at the end of input. Prompts are safe text.
// What was typed ahead is dropped, and a pasted answer keeps the terminal's paste marks, so that
// neither can pass for consent.
char *ask_consent(const char *prompt);
// Whether the answer to such a question is y or yes.
bool ask_yes(const char *prompt);
// Without echo. It fails for a value of which the terminal would pass on only a part.
char *ask_secret(const char *prompt, Error **error);
