// The line editor behind ':' and '/': readline, fed one key at a time so that it never blocks.
// readline's state is global, so one prompt is open at a time. Drawing is left to the caller.
#pragma once

#include "tui/key.h"

// Adds to `candidates` (owned strings) what may follow the finished words in `before`.
// `word` is the start of the word being typed; candidates that do not begin with it are dropped.
typedef void PromptCompleter(void *data, const char *before, const char *word,
                             GPtrArray *candidates);

typedef struct {
    const char *label;
    const char *initial;       // may be NULL
    const char *history_path;  // NULL keeps no history
    PromptCompleter *complete; // may be NULL
    void *data;
} PromptOptions;

typedef enum { PROMPT_EDITING, PROMPT_ACCEPTED, PROMPT_CANCELLED } PromptState;

void prompt_open(const PromptOptions *options);
void prompt_close(void);

// Once this returns anything but PROMPT_EDITING, take the text and close the prompt.
PromptState prompt_press(Key key);

// Inserts text without acting on any of it: line breaks become spaces.
void prompt_paste(const char *text);

// Appends the accepted line to the history file, which only its owner can read.
void prompt_remember(void);

const char *prompt_label(void); // changes during a history search
const char *prompt_text(void);
size_t prompt_cursor(void); // a byte offset into the text

// The candidates left by the last Tab, or NULL.
char *const *prompt_matches(void);
