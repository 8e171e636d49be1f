// The console's own commands, which keys are bound to and the prompt accepts.
#pragma once

#include "tui/state.h"

typedef enum {
    OPERAND_NONE,
    OPERAND_VIEW,
    OPERAND_PROJECT,
    OPERAND_ENGINE,
    OPERAND_COMMAND
} Operand;

typedef struct {
    const char *name;
    const char *help;
    Motion motion; // a control is a motion, or has `run`
    void (*run)(Console *console, const char *const *operands);
    Operand operand;
    bool operand_is_optional;
} Control;

// In the order of the help. Ends with a NULL name.
extern const Control controls[];
const Control *control_named(const char *name);
// "view VIEW", as a new string.
char *control_usage(const Control *control);
bool control_check_operands(const Control *control, const char *const *operands, Error **error);
// What a typed line usually starts with: commands, views, and the controls that have no key.
GStrv controls_first_words(const Console *console);
