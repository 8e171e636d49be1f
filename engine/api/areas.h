// The areas that make up the API.
#pragma once

#include "engine/api/api.h"

extern const Area events_area, ledger_area, policy_area, changes_area, refusals_area, review_area,
    gaps_area, programs_area, run_area, probe_area, zebflow_area, peers_area, telemetry_area,
    status_area;

// In starting order, ending in NULL.
extern const Area *const areas[];

// What every area has to say of a project, which must exist.
json_t *areas_summarize(Engine *engine, const char *project);
