// The facts that a review's sections share, and the sections that have a file of their own.
#pragma once

#include "engine/bundle/names.h"
#include "engine/bundle/outline.h"
#include "engine/bundle/review.h"

typedef struct {
    const Package *package;
    const ReviewContext *context;
    Derivation *derivation;
    CapabilitySet capabilities;
    GHashTable *hosts; // declared, and folded

    // Sets of the kinds that can be reached.
    GHashTable *composes;    // all of them
    GHashTable *unknown;     // neither native nor provided by a bundle
    GHashTable *unsupported; // native, but this engine does not run them
    GHashTable *unchecked;   // they reach the network where no guard can see
    GHashTable *overlooked;  // those of them that Zebflow runs all the same
    GHashTable *secret_readers;
    bool calls_functions;

    GHashTable *urls, *undeclared_urls; // written in its own functions or its command
    GPtrArray *unusual, *warnings, *violations, *not_reviewed; // sentences
} Survey;

// It borrows both arguments.
Survey *survey_new(const Package *package, const ReviewContext *context);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

// A node's code, as a JSON string; NULL unless it is a script.
json_t *survey_script(const PipelineNode *node);
// Puts the code of each of the package's own scripts into `items`, under "FUNCTION > NODE".
void survey_list_scripts(const Package *package, json_t *items);

// `host_notes`. What deserves a second look is added to `unusual`.
json_t *survey_names(Survey *survey);
// Adds the warnings and violations, and what is unusual or was not reviewed.
void survey_findings(Survey *survey);
// These two come after the findings.
char *survey_verdict(const Survey *survey);
const char *survey_risk(const Survey *survey);
// `upgrade`.
json_t *survey_upgrade(const Survey *survey);
