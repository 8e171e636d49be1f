// What the routes of a review share: naming a package, and answering off the loop.
#pragma once

#include "engine/api/api.h"
#include "engine/bundle/package.h"

// Runs on a pool thread, and returns the reply's body.
typedef json_t *ReviewWork(const Policy *policy, const void *query, Error **error);
// Fills `query` from the request, whose text it may borrow.
typedef bool ReviewParse(const Request *request, const Policy *policy, void *query, Error **error);

// Answers the request. The query is `query_size` bytes, zeroed.
void review_answer(Request *request, size_t query_size, ReviewParse *parse, ReviewWork *work);

// The body's member `key`, which must be an absolute path.
bool review_path(const json_t *body, const char *key, const char **path, Error **error);
// The bundle that the parameter `name` names. Its package is never NULL.
const Installed *review_installed(const Request *request, const Policy *policy, Error **error);
