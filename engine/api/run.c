// Running nodes and pipelines.
#include "engine/api/areas.h"

const Area run_area = {0};
