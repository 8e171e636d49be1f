// What the list of bundles, one bundle's own view and the review all say about a bundle.
#pragma once

#include "views/ops.h"

// "crm-sync 1.2.0 · sha256:9f2bc14a07d3"
Line *package_title(const char *name, const char *version, const char *digest);
// "sync > call (http.response.fetch) +2 more". Steps within `owner` leave its name out.
void add_first_reason(Line *line, ReasonList reasons, Capability capability, const char *owner);
// Each function and node that needs the capability, as a tree across nested bundles.
void write_reason_tree(ReasonList reasons, Capability capability, const char *owner, Page *page);

// Whatever stops the bundle from running, as sentences.
void bundle_write_state(const Bundle *bundle, Page *page);
// The operator's grant or denial of exactly this, or NULL.
const Grant *bundle_rule(const Bundle *bundle, const char *kind, const char *value);
bool is_host_rule(const Grant *grant);
bool is_withholding(const Grant *grant);
// "granted, 9m left".
void add_rule_standing(Line *line, const Grant *rule);
// "declared", "granted, 9m left", "REFUSED". `rule` is the operator's for that very host, or NULL.
void add_host_standing(Line *line, const Bundle *bundle, const HostUse *use, const Grant *rule);
// "212 calls, last 3s ago", "never used".
void add_host_traffic(Line *line, const View *view, const HostUse *use);
// "enforced" or "withheld"; on an attached Zebflow, "disclosed".
void add_capability_standing(Line *line, const View *view, const Bundle *bundle,
                             Capability capability);

// An `about` source, whose key is an installed bundle's name.
void ask_about_bundle(Source *source);

// Stages its suspension, or its resumption.
Outcome bundle_toggle_suspension(const Bundle *bundle);
// The field of the filter language that selects its refusals, with those of the bundles that it
// nests.
const char *bundle_filter_field(const Bundle *bundle);
