// The files and scripts of a reviewed package, and their diffs, held to the digests of the review.
#pragma once

#include "engine/api/api.h"

void get_installed_content(Request *request);
void post_review_content(Request *request);
void post_review_diff(Request *request);
