// Something for a console to show: bundles that fetch, and their refusals.
#pragma once

#include "tests/support/bundle.h"
#include "tests/support/screen.h"

// Installs a bundle that fetches the URL it is given, and declares the host api.NAME.test.
void scene_install(TestEngine *engine, const char *name);
// Runs it against `host`, which must be refused.
void scene_refuse(TestEngine *engine, const char *name, const char *host);
int64_t scene_revision(TestEngine *engine);
bool scene_allows_net(TestEngine *engine);

// Writes the cordonrc that the engine's consoles and commands read.
void scene_write_rc(const TestEngine *engine, const char *text);
// Waits until the row under the cursor holds `text`, and returns its place on the screen.
int scene_wait_for_selection(Screen *screen, const char *text);
// Returns once the console has handled all that was typed so far. It must have no dialog open.
void scene_drain_keys(Screen *screen);
