#include "tui/motion.h"

enum { WHEEL_ROWS = 3, BEYOND_ANY_COUNT = G_MAXINT / 2 };

int motion_distance(Motion motion, int height) {
    int page = MAX(height - 1, 1), half = MAX(height / 2, 1);
    const int distances[] = {
        [MOTION_NONE] = 0,
        [MOTION_UP] = -1,
        [MOTION_DOWN] = 1,
        [MOTION_WHEEL_UP] = -WHEEL_ROWS,
        [MOTION_WHEEL_DOWN] = WHEEL_ROWS,
        [MOTION_HALF_PAGE_UP] = -half,
        [MOTION_HALF_PAGE_DOWN] = half,
        [MOTION_PAGE_UP] = -page,
        [MOTION_PAGE_DOWN] = page,
        [MOTION_FIRST] = -BEYOND_ANY_COUNT,
        [MOTION_LAST] = BEYOND_ANY_COUNT,
    };
    return distances[motion];
}

void scroll_fit(Scroll *scroll, int height, int count) {
    *scroll =
        (Scroll){.top = MAX(MIN(scroll->top, count - height), 0), .height = height, .count = count};
}

void scroll_move(Scroll *scroll, Motion motion) {
    scroll->top += motion_distance(motion, scroll->height);
    scroll_fit(scroll, scroll->height, scroll->count);
}

int scroll_rows_below(const Scroll *scroll) {
    return MAX(scroll->count - scroll->top - scroll->height, 0);
}

Line *scroll_position(const Scroll *scroll) {
    Line *line = line_new();
    if (scroll->count > scroll->height)
        line_addf(line, STYLE_DIM, "%d-%d of %d", scroll->top + 1, scroll->top + scroll->height,
                  scroll->count);
    return line;
}
