// Where cordon keeps its files: by XDG, or all in CORDON_HOME. Each call returns a new string.
#pragma once

// Makes a relative CORDON_HOME absolute. Call it before changing directory, and before any thread.
void paths_anchor(void);

// `name` within the folder; NULL for the folder itself.
char *paths_state(const char *name);
char *paths_config(const char *name);

// The local engine's API socket.
char *paths_socket(void);

// Another of cordon's programs: beside this one, or where `make install` puts it.
char *paths_program(const char *name);
// A file of share/, in the source tree or installed.
char *paths_share(const char *name);
