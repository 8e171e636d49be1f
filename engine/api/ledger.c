// The store itself, and its ledger: history, verification, export and backup.
#include "engine/api/areas.h"

const Area ledger_area = {0};
