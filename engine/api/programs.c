// Sandboxed programs and the kernel's protections.
#include "engine/api/areas.h"

const Area programs_area = {0};
