// The parts of the action table. Each ends with a NULL name.
#pragma once

#include "tui/actions/action.h"

extern const Action bundle_actions[];
extern const Action refusal_actions[];
extern const Action rule_actions[];
extern const Action patch_actions[];
extern const Action run_actions[];
extern const Action program_actions[];
extern const Action credential_actions[];
extern const Action project_actions[];
extern const Action ledger_actions[];
extern const Action engine_actions[];
extern const Action help_actions[];

// Options that every action takes.
extern const Option global_options[];

#define OPTIONS(...)   \
    (const Option[]) { \
        __VA_ARGS__, { \
            NULL       \
        }              \
    }

#define FOR_OPTION \
    { "for", "DURATION", "let it expire after this long, such as 10m or 1h" }

// Every action in order, as a new array.
GPtrArray *actions_list(void);
// Those whose name starts with this word, such as "patch".
GPtrArray *actions_under(const char *word);
// 1 or 2.
size_t action_word_count(const Action *action);
// "--for DURATION"
char *option_label(const Option *option);
