// Installs a program that runs whatever shell command a test gives it.
#pragma once

#include "tests/support/engine.h"

// The program `box`, whose command is `sh -c`. `spec` holds its other members, each after a comma,
// with ` for ". Its folder, which is returned, holds in/note and an empty out/.
const char *box_install(TestEngine *engine, const char *spec);

// `cordon exec box SCRIPT`. The engine owns the first result, and the caller the second.
const Process *box_run(TestEngine *engine, const char *script, ...) G_GNUC_PRINTF(2, 3);
Process *box_start(TestEngine *engine, const char *script, ...) G_GNUC_PRINTF(2, 3);

// The rows of GET /v1/refusals, oldest first.
const json_t *refusal_rows(TestEngine *engine);
