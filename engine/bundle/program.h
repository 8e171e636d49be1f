// A program's manifest, with its command and paths resolved on this machine.
#pragma once

#include "base/json.h"

typedef struct {
    char *variable;
    char *credential;
    char *field;
} ProgramSecret;

// Paths are absolute, and existed at the review. Only command[0] may be a symbolic link.
typedef struct {
    GStrv command;     // the executable, then the arguments as written
    char *interpreter; // the file that really runs: past links, and past a #! line
    GStrv runtime;     // what it needs to start from outside the system's folders, to be read
    char *folder;      // the manifest's, where it starts
    GStrv read, write;
    GStrv env;          // the variables passed through
    GPtrArray *secrets; // ProgramSecret
} Program;

// The name under which a package keeps its resolved manifest.
#define PROGRAM_FILE "program.json"

// Checks a manifest found in `folder`, and gives a copy that also holds what was resolved. Consent
// is to that copy, so it holds for those paths alone.
json_t *program_resolve(const json_t *manifest, const char *folder, Error **error);
// From what program_resolve() gave.
Program *program_new(const json_t *resolved);
void program_free(Program *program);

// Whether `path` is `folder` or lies beneath it. Both are absolute and have no links.
bool path_is_within(const char *path, const char *folder);
