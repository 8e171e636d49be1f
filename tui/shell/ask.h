// Questions on the terminal that standard input is.
#pragma once

#include <stdbool.h>

// These return a new string, or NULL at the end of input. Prompts are safe text.
// What was typed ahead is dropped, and a pasted answer keeps the terminal's paste marks, so that
// neither can pass for consent.
char *ask_consent(const char *prompt);
// Without echo.
char *ask_secret(const char *prompt);
