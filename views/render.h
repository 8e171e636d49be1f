// Replies as text, for front ends that have fetched one themselves. Each result is new.
#pragma once

#include "views/page.h"

typedef struct Preview Preview;
typedef struct Refusal Refusal;
typedef struct Replay Replay;
typedef struct Review Review;

// The question that a confirmation asks: "Widen the sandbox of project shop?"
Line *preview_title(const Preview *preview);
// The diff and its consequences, with the review of each install. `replay` may be NULL.
Page *preview_page(const Preview *preview, const Replay *replay, int width);

// The whole review, verdict first.
Page *review_page(const Review *review, int width);

// One row of `cordon refusals`, never clipped.
Line *refusal_line(const Refusal *refusal);
