#include "tui/navigate.h"

Pane *navigate_pane(const Console *console) {
    const GPtrArray *stack = console->stack;
    return stack->len > 0 ? g_ptr_array_index(stack, stack->len - 1) : console->tabs[console->tab];
}

const ViewClass *navigate_class(const Console *console) {
    return view_class(navigate_pane(console)->view);
}

static void view_changed(View *view G_GNUC_UNUSED, void *data) {
    Console *console = data;
    console->stale = true;
}

static const Summary *current_summary(void *data) {
    return ((const Console *)data)->summary;
}

static const Changes *staged_changes(void *data) {
    return ((const Console *)data)->staged;
}

static Pane *open_pane(Console *console, const ViewClass *class, const char *subject,
                       const char *filter) {
    ViewHost host = {.client = console->frontend.client,
                     .changed = view_changed,
                     .summary = current_summary,
                     .staged = staged_changes,
                     .data = console,
                     .engines = {(const Pair *)console->engines->data, console->engines->len}};
    return pane_new(view_open(class, &host, subject, filter));
}

static void close_stack_above(Console *console, guint depth) {
    while (console->stack->len > depth)
        pane_close(g_ptr_array_steal_index(console->stack, console->stack->len - 1));
}

void navigate_to_tab(Console *console, int tab) {
    close_stack_above(console, 0);
    console->tab = tab;
    if (console->tabs[tab])
        view_refresh(console->tabs[tab]->view);
    else
        console->tabs[tab] = open_pane(console, view_classes[tab], NULL, NULL);
}

// Opening a view that is already on the stack replaces it, so the stack cannot grow without end.
static guint depth_for(const Console *console, const ViewClass *class) {
    guint depth = 0;
    for (; depth < console->stack->len; depth++) {
        const Pane *pane = g_ptr_array_index(console->stack, depth);
        if (view_class(pane->view) == class)
            break;
    }
    return depth;
}

void navigate_push(Console *console, Pane *pane) {
    close_stack_above(console, depth_for(console, view_class(pane->view)));
    g_ptr_array_add(console->stack, pane);
}

void navigate_open(Console *console, const ViewClass *class, const char *subject,
                   const char *filter) {
    console->stale = true;
    for (int tab = 0; tab < VIEW_MAIN_COUNT; tab++) {
        if (view_classes[tab] == class && !subject && !filter) {
            navigate_to_tab(console, tab);
            return;
        }
    }
    navigate_push(console, open_pane(console, class, subject, filter));
}

void navigate_jump(Console *console, const ViewClass *class, const char *subject,
                   const char *filter) {
    guint depth = 0;
    while (depth < console->stack->len && !((const Pane *)console->stack->pdata[depth])->named)
        depth++;
    if (!subject)
        close_stack_above(console, depth);
    navigate_open(console, class, subject, filter);
    navigate_pane(console)->named = !subject;
}

bool navigate_pop(Console *console) {
    if (console->stack->len == 0)
        return false;
    close_stack_above(console, console->stack->len - 1);
    view_refresh(navigate_pane(console)->view);
    return true;
}

void navigate_close_all(Console *console) {
    close_stack_above(console, 0);
    for (int tab = 0; tab < VIEW_MAIN_COUNT; tab++)
        g_clear_pointer(&console->tabs[tab], pane_close);
}
