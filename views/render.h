// Replies as text, for front ends that have fetched one themselves. Each result is new.
#pragma once

#include "client/model.h"
#include "views/view.h"

// The question that a confirmation asks: "Widen the sandbox of project shop?"
// A preview holds only the reversing changes, so the caller says whether it `undoes`.
Line *preview_title(const Preview *preview, bool undoes);
// Peers belong to no project, so such a preview's revision is theirs and not the project's.
bool preview_is_of_peers(const Preview *preview);
// The diff and its consequences, with the review of each install. That review is cut to its
// findings where `digest_read` names it. `replay` and `digest_read` may be NULL.
Page *preview_page(const Preview *preview, const Replay *replay, const char *digest_read,
                   int width);
// The digest whose whole review this view shows, or NULL.
const char *review_view_digest(const View *view);

// The whole review, verdict first, and then the diffs unless `changes` is NULL.
Page *review_page(const Review *review, const ContentList *changes, int width);

// One row of `cordon refusals`, never clipped.
Line *refusal_line(const Refusal *refusal);
