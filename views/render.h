// Replies as text, for front ends that have fetched one themselves. Each result is new.
#pragma once

#include "client/model.h"
#include "views/page.h"

// The question that a confirmation asks: "Widen the sandbox of project shop?"
Line *preview_title(const Preview *preview);
// The diff and its consequences, with the review of each install. `replay` may be NULL.
Page *preview_page(const Preview *preview, const Replay *replay, int width);

// The whole review, verdict first.
Page *review_page(const Review *review, int width);

// One row of `cordon refusals`, never clipped.
Line *refusal_line(const Refusal *refusal);
