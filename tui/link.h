// The console's tie to one engine and project: its events, its summary, and switching to another.
#pragma once

#include "tui/state.h"

// Takes over `client`, unless it is the one that the console was started with.
void link_attach(Console *console, Client *client);
void link_detach(Console *console);

bool link_is_lost(const Console *console);
// By the operator's choice, by their role, or because the project is.
bool link_is_read_only(const Console *console);

void link_switch_project(Console *console, const char *project);
void link_switch_engine(Console *console, const char *name);
