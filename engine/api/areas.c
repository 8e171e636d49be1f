#include "engine/api/areas.h"

const Area *const areas[] = {
    &events_area,  &ledger_area, &policy_area,    &changes_area, &refusals_area,
    &review_area,  &gaps_area,   &programs_area,  &run_area,     &probe_area,
    &zebflow_area, &peers_area,  &telemetry_area, &status_area,  NULL,
};

json_t *areas_summarize(Engine *engine, const char *project) {
    json_t *summary = json_pack("{ss s[]}", "project", project, "notices");
    for (const Area *const *area = areas; *area; area++)
        if ((*area)->summarize)
            (*area)->summarize(engine, project, summary);
    return summary;
}
