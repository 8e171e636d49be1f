// What can be told of a WASM module without compiling it.
#pragma once

#include <glib.h>

// Why the module can never be instantiated here, as a phrase; NULL if that is not evident.
const char *wasm_obstacle(GBytes *module);
