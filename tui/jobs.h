// Runs commands from the action table, and keeps the changes that are staged.
#pragma once

#include "tui/state.h"

extern const FrontendOps jobs_frontend_ops;

void jobs_run(Console *console, const char *const *words);
// Previews a copy of the changes, asks, and applies.
void jobs_apply(Console *console, const Changes *changes);
// Forgets every job, saying so if there was one, and closes the dialog.
void jobs_abandon(Console *console);

void jobs_stage(Console *console, const Changes *changes);
void jobs_confirm_staged(Console *console);
// Whether any are staged, or were and are now on their way to the engine.
bool jobs_hold_changes(const Console *console);

// True while a dialog is about to open, so that keys typed meanwhile are meant for no view.
bool jobs_expect_dialog(const Console *console);
// What is taking time, or NULL.
const char *jobs_progress(const Console *console);
