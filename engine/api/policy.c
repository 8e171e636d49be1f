// The projects' state, and what it says: bundles, checks, patch, credentials.
#include "engine/api/areas.h"

const Area policy_area = {0};
