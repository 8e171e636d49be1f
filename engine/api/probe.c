// Probing the boundaries.
#include "engine/api/areas.h"

const Area probe_area = {0};
