// Recorded refusals: pages, groups, histogram and stream.
#include "engine/api/areas.h"

const Area refusals_area = {0};
