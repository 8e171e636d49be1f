// Reviews of packages, and the inbox.
#include "engine/api/areas.h"

const Area review_area = {0};
