#include "engine/api/areas.h"

const Area *const areas[] = {
    &events_area,  &ledger_area, &policy_area,   &changes_area, &refusals_area,
    &review_area,  &gaps_area,   &programs_area, &run_area,     &probe_area,
    &zebflow_area, &status_area, NULL,
};
