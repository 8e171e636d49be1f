// cordonrc: settings, keys, colours and named engines. The shell reads it too; it needs no curses.
#pragma once

#include "tui/keymap.h"
#include "tui/look.h"

typedef struct {
    char *name;
    char *address; // as client_locate() spells it
    bool read_only;
} NamedEngine;

typedef struct {
    // Flags and the environment come before these three.
    char *engine;  // or NULL
    char *project; // or NULL
    bool read_only;

    bool mouse;
    bool colour;        // NO_COLOR turns it off too
    GPtrArray *engines; // of NamedEngine
    Keymap *keymap;
    Look looks[PART_COUNT];
} Rc;

// The defaults, then the file that CORDONRC names, or else the user's own if there is one.
// The error lists each faulty line as "FILE:LINE: cause", one to a line.
Rc *rc_load(Error **error);
// The same, with the user's text given.
Rc *rc_parse(const char *text, const char *file_name, Error **error);
void rc_free(Rc *rc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rc, rc_free)

// NULL if there is none of that name.
const NamedEngine *rc_engine(const Rc *rc, const char *name);
