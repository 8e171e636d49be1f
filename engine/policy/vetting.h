// Reviews a package as it would stand in one project.
#pragma once

#include "engine/bundle/review.h"
#include "engine/policy/policy.h"

// A Review, which compares the package with the project's bundle of that name unless
// `asked->previous` names another. Of `asked`, only that, `path`, `regime` and `platform` are read.
json_t *vetting_review(const Policy *policy, const Package *package, const ReviewContext *asked);
