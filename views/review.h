// A package's review, shared by its view, the consent dialog and the shell.
#pragma once

#include "views/ops.h"

typedef enum {
    REVIEW_RECAP,       // only the findings, for an operator who has the whole review open
    REVIEW_FOR_CONSENT, // every finding, but only the first reason for each capability
    REVIEW_IN_FULL,
} ReviewDepth;

// Only the verdict, with the violations and what is unusual.
void review_write_verdict(const Review *review, Page *page);
void review_write(const Review *review, ReviewDepth depth, Page *page);
// "+ added", "- removed" or "~ changed".
void review_add_change(Line *line, DifferenceKind change);

// A view of this review's scripts and files. All that it shows belongs to the digest reviewed.
View *scripts_open(const ViewHost *host, const Review *review);
