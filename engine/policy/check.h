// The egress decision, asked without a request: no DNS and no connection.
#pragma once

#include "engine/policy/policy.h"

// {verdict, host, reason} for a bundle or, with NULL, for the project's own pipelines.
json_t *check_url(const Policy *policy, const char *bundle, const char *url, Error **error);
// The same for a bundle that would declare `hosts`, which are separated by commas.
json_t *check_with_hosts(const Policy *policy, const char *hosts, const char *url, Error **error);
