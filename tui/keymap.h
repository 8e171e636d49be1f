// Which command each key runs, everywhere or in one view.
#pragma once

#include "tui/key.h"
#include "views/view.h"

typedef struct {
    const ViewClass *view; // NULL for every view
    Key key;
    GStrv command; // NULL where the key was unbound
    char *origin;  // "FILE:LINE", for errors
} Binding;

typedef struct {
    GPtrArray *bindings; // of Binding, in the order written
} Keymap;

Keymap *keymap_new(void);
void keymap_free(Keymap *keymap);

// Copies the binding, replacing any of that key in that view.
void keymap_bind(Keymap *keymap, const Binding *binding);

// The view's own binding comes before the general one. NULL if the key does nothing there.
const Binding *keymap_find(const Keymap *keymap, const ViewClass *view, Key key);

// The names of the first `limit` keys that run `command` in the view, such as "j Down", as a new
// string; NULL if there are none.
char *keymap_keys_for(const Keymap *keymap, const ViewClass *view, const char *command, int limit);
