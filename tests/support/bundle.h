// Writes small, valid bundles and pipelines of Zebflow's 0.11 generation. In JSON, ` stands for ".
#pragma once

#include "tests/support/engine.h"

// A pipeline document: a function trigger, then `nodes` in a row, each joined to the last by `out`.
// `nodes` are the members of a JSON array, each {kind, config}; ids default to n1, n2 and so on.
json_t *pipeline_make(const char *id, const char *nodes);

typedef struct {
    const char *name;    // its one node is x.NAME.job.run, with - as _, and answers under `job`
    const char *version; // 1.0.0 where NULL
    const char *hosts;   // comma-separated
    const char *nodes;   // of its one function, `main`, as for pipeline_make()
    // Adds the credential kind `api`, whose id goes in the config key `credential_id` and whose
    // field `token` is the placeholder TOKEN.
    bool credential;
} BundleSketch;

// The node takes the config keys `url`, `key` and `value`, which its function sees under
// input.function. Returns the bundle's folder, which the harness owns.
const char *bundle_write(const BundleSketch *sketch);
// Writes it, and installs it in the project `default`.
const char *bundle_install(TestEngine *engine, const BundleSketch *sketch);

// A node that fetches the URL in the config key `url`.
#define NODE_FETCH "{`kind`:`http.response.fetch`,`config`:{`url`:`{{ input.function.url }}`}}"
#define NODE_SCRIPT(source) "{`kind`:`javascript.script.run`,`config`:{`source`:`" source "`}}"
