// What an installed program is handed when it starts, and whether it may keep running.
#pragma once

#include "engine/gate/guest.h"
#include "engine/gate/plan.h"

// What a running program was started with.
typedef struct {
    char *digest;
    CapabilitySet capabilities;
} Handout;

typedef struct {
    Guest *guest;
    Plan *plan;
    Handout handout;
    GPtrArray *notices; // what it starts without, because that is withheld
} Admission;

void admission_clear(Admission *admission);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Admission, admission_clear)

// Fills an empty admission, and records each refusal. The plan's argv is the manifest's command.
// `environment` is the caller's of `cordon exec`.
bool program_admit(const Services *services, const char *project, const char *name,
                   char **environment, Admission *admission, Error **error);

// A refusal once it is suspended, removed or upgraded, or holds something that is now withheld.
Refusal *program_review(const Guest *guest, const Handout *handout);
