// Preview, replay and apply.
#include "engine/api/areas.h"

const Area changes_area = {0};
