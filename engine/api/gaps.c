// The gaps that are open.
#include "engine/api/areas.h"

const Area gaps_area = {0};
