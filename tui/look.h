// The colours and attributes of each thing that the console draws, as cordonrc words them.
#pragma once

#include "base/error.h"
#include "views/line.h"

// The values of Style are parts too.
typedef enum {
    PART_SELECTED = STYLE_COUNT,
    PART_TAB,
    PART_STAGED,
    PART_BORDER,
    PART_COUNT,
} Part;

#define COLOUR_DEFAULT (-1)

typedef struct {
    short wanted;   // 0 to 255, or COLOUR_DEFAULT
    short fallback; // for a terminal with too few colours
} Colour;

typedef struct {
    Colour foreground, background;
    bool bold, dim, reverse, underline;
} Look;

// Indexed by part, and ending in NULL.
extern const char *const part_names[PART_COUNT + 1];

// Reads a foreground, then perhaps a background, and any attributes: {"136,yellow", "bold"}.
bool look_parse(char *const *words, Look *look, Error **error);
