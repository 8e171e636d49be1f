// cordon(1), from the action table.
#pragma once

#include <stdio.h>

// In mdoc. A test holds share/man/cordon.1 to it.
void manual_write(FILE *out);
