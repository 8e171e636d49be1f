// A package's text as numbered lines, whole or as a diff. All of it stands right of a gutter, so
// none of it can pass for a mark, a number or a heading.
#pragma once

#include "views/page.h"

int listing_count_lines(const char *text);
void listing_write_text(const char *text, int most_lines, Page *page);
// Its diff, or else its text, with the reason where one is left out.
void listing_write(const Content *content, int most_lines, Page *page);
// "+7 -1" for a diff, else "12 lines", or nothing.
void listing_add_count(Line *line, const Content *content);
