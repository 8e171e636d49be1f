// A view's life: opening, fetching and closing.
#include <string.h>

#include "base/clock.h"
#include "views/ops.h"

enum { USUAL_WIDTH = 80 };

const ViewClass *const view_classes[] = {
    &bundles_view,
    &refusals_view,
    &gaps_view,
    &sandbox_view,
    &groups_view,
    &bundle_view,
    &review_view,
    &inbox_view,
    &history_view,
    &projects_view,
    &credentials_view,
    &pipelines_view,
    &schedules_view,
    &running_view,
    &peers_view,
    &engines_view,
    NULL,
};

const ViewClass *view_class_named(const char *name) {
    for (const ViewClass *const *class = view_classes; *class; class ++)
        if (g_ascii_strcasecmp((*class)->name, name) == 0)
            return *class;
    return NULL;
}

const Verb *view_verb_named(const ViewClass *class, const char *name) {
    for (const Verb *verb = class->verbs; verb->name; verb++)
        if (strcmp(verb->name, name) == 0)
            return verb;
    return NULL;
}

// NULL for a filter that says nothing.
static char *tidy_filter(const char *filter) {
    g_autofree char *tidy = g_strstrip(g_strdup(filter ? filter : ""));
    return *tidy ? g_steal_pointer(&tidy) : NULL;
}

Source *view_add_source(View *view, const SourceOps *ops) {
    Source *source = source_new(ops, view, view->host.client);
    g_ptr_array_add(view->sources, source);
    return source;
}

View *view_new(const ViewClass *class, const ViewHost *host, const char *subject) {
    View *view = g_new(View, 1);
    *view = (View){
        .class = class,
        .ops = class->ops,
        .host = *host,
        .subject = g_strdup(subject),
        .state = g_malloc0(class->ops->state_size),
        .sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_free),
        .width = USUAL_WIDTH,
        .items = g_ptr_array_new(),
        .rows = g_ptr_array_new(),
        .sorted = -1,
    };
    if (view->ops->columns)
        table_init(&view->table, view->ops->columns);
    view->main = view_add_source(view, &view->ops->source);
    view->about = view_add_source(view, &view->ops->about);
    if (view->ops->open)
        view->ops->open(view);
    return view;
}

View *view_open(const ViewClass *class, const ViewHost *host, const char *subject,
                const char *filter) {
    View *view = view_new(class, host, subject);
    view->filter = tidy_filter(filter);
    if (class->needs_subject && !subject)
        error_set(&view->main->error, ERROR_INPUT, "the %s view needs a name or a path",
                  class->name);
    else
        view_refresh(view);
    return view;
}

void view_close(View *view) {
    if (!view)
        return;
    g_ptr_array_unref(view->sources);
    if (view->ops->close)
        view->ops->close(view);
    g_ptr_array_unref(view->rows);
    g_ptr_array_unref(view->items);
    g_clear_pointer(&view->keys, g_array_unref);
    page_free(view->document);
    g_free(view->state);
    g_free(view->about_key);
    g_free(view->subject);
    g_free(view->filter);
    g_free(view);
}

const ViewClass *view_class(const View *view) {
    return view->class;
}

const char *view_subject(const View *view) {
    return view->subject;
}

const char *view_filter(const View *view) {
    return view->filter;
}

const Summary *view_summary(const View *view) {
    return view->host.summary ? view->host.summary(view->host.data) : NULL;
}

bool view_shows_zebflow(const View *view) {
    return view_summary(view) && view_summary(view)->engine == ENGINE_ZEBFLOW;
}

const Error *view_error(const View *view) {
    return view->main->error;
}

void view_changed(View *view) {
    if (view->host.changed)
        view->host.changed(view, view->host.data);
}

static bool has_main_call(const View *view) {
    return view->ops->source.ask || view->ops->source.fetch;
}

bool view_has_data(const View *view) {
    return view->main->reply || !has_main_call(view);
}

static bool can_fetch(const View *view) {
    return has_main_call(view) && (view->subject || !view->class->needs_subject);
}

void view_refresh(View *view) {
    if (view->ops->refresh)
        view->ops->refresh(view);
    else if (can_fetch(view))
        source_restart(view->main);
    if (view->about_key)
        source_fetch(view->about);
}

void view_notify(View *view, Topic topic) {
    if (!can_fetch(view) ||
        (topic == TOPIC_LINK && client_link(view->host.client)->state != LINK_LIVE))
        return;
    if (view->ops->notify)
        view->ops->notify(view, topic);
    else
        source_notify(view->main, topic);
    if (view->about_key)
        source_notify(view->about, topic);
}

const void *view_about(View *view, const char *key) {
    if (g_strcmp0(view->about_key, key) != 0) {
        g_free(view->about_key);
        view->about_key = g_strdup(key);
        source_reset(view->about);
        source_fetch(view->about);
    }
    return view->about->reply;
}

void view_keep_moving(View *view, Counts spark) {
    for (size_t i = 0; i < spark.count; i++)
        if (spark.items[i] > 0)
            source_expire(view->main, MS_PER_MINUTE);
}

void view_show_rows(View *view, int first, int count) {
    bool idle = !view->main->busy && !view->main->rest && !view_error(view);
    if (view->ops->shown && idle && view->items->len > 0)
        view->ops->shown(view, first, count);
}

bool view_is_loading(const View *view) {
    for (guint i = 0; i < view->sources->len; i++)
        if (((const Source *)view->sources->pdata[i])->awaited)
            return true;
    return false;
}

void view_set_filter(View *view, const char *filter) {
    g_autofree char *last = view->filter;
    view->filter = tidy_filter(filter);
    if (g_strcmp0(last, view->filter) == 0)
        return;
    if (view->ops->refilter)
        view->ops->refilter(view);
    else
        view_arrange(view);
}
