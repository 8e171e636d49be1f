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
