// An attached Zebflow instance.
#include "engine/api/areas.h"

const Area zebflow_area = {0};
