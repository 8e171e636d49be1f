// A box over the screen: something to read, or a question to answer.
//
// A question is asked only once the keyboard has been still for a moment and its text has been
// scrolled to the end, so keys that were typed ahead never answer it. Nor does a paste.
#pragma once

#include "tui/draw.h"
#include "tui/input.h"
#include "tui/motion.h"

typedef enum {
    DIALOG_READ,
    DIALOG_YES,    // y accepts
    DIALOG_WORD,   // typing `word` accepts
    DIALOG_SECRET, // takes a value that is never shown, and that may be pasted
} DialogKind;

typedef struct {
    DialogKind kind;
    Line *title; // taken over
    const char *word;
    Page *(*render)(void *data, int width);
    // Runs once the dialog is gone. `answer` is what was typed, or NULL if it was declined.
    void (*closed)(void *data, const char *answer);
    // With this, Tab puts the question off: it runs, and the dialog is then declined. May be NULL.
    void (*put_off)(void *data);
    void *data;
    GDestroyNotify destroy; // frees `data` with the dialog; may be NULL
} DialogOptions;

typedef struct Dialog Dialog;

// The width of a dialog's text on a screen this wide.
int dialog_text_width(int screen_width);

Dialog *dialog_new(const DialogOptions *options);
// Does not call `closed`.
void dialog_free(Dialog *dialog);

DialogKind dialog_kind(const Dialog *dialog);
// Renders the text afresh at the next frame.
void dialog_invalidate(Dialog *dialog);
// Milliseconds until it should be drawn again to ask its question, or -1.
int dialog_patience(const Dialog *dialog);

// `motion` is what the event means in a list. If the event ends the dialog, this frees it, clears
// `*slot` and calls `closed`.
void dialog_input(Dialog **slot, const InputEvent *event, Motion motion);
void dialog_draw(Dialog *dialog, Rect area);
