// The system calls that a sandboxed program may not make, because no namespace contains them.
#pragma once

// A file that holds the compiled seccomp filter, to be read from its start; -1 on failure.
int filter_open(void);
