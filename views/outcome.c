#include "views/ops.h"

void outcome_clear(Outcome *outcome) {
    g_free(outcome->text);
    g_free(outcome->subject);
    g_clear_pointer(&outcome->child, view_close);
    g_clear_pointer(&outcome->changes, changes_free);
    *outcome = (Outcome){0};
}

Outcome outcome_notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return (Outcome){OUTCOME_NOTICE, .text = text};
}

Outcome outcome_open(const ViewClass *view, const char *subject, const char *filter) {
    return (Outcome){OUTCOME_OPEN, .view = view, .subject = g_strdup(subject),
                     .text = g_strdup(filter)};
}

Outcome outcome_refusals(const char *field, const char *value) {
    g_autofree char *filter = g_strdup_printf("%s:%s", field, value);
    return outcome_open(&refusals_view, NULL, filter);
}

Outcome outcome_prompt(const char *const *words) {
    g_autofree char *command = command_text(words);
    return (Outcome){OUTCOME_PROMPT, .text = g_strconcat(command, " ", NULL)};
}

static Outcome outcome_with(OutcomeKind kind, ChangeList changes) {
    Outcome outcome = {kind, .changes = changes_new()};
    for (size_t i = 0; i < changes.count; i++)
        changes_add(outcome.changes, &changes.items[i]);
    return outcome;
}

Outcome outcome_stage_all(ChangeList changes) {
    return outcome_with(OUTCOME_STAGE, changes);
}

Outcome outcome_stage(const Change *change) {
    return outcome_with(OUTCOME_STAGE, (ChangeList){change, 1});
}

Outcome outcome_propose(const Change *change) {
    return outcome_with(OUTCOME_PROPOSE, (ChangeList){change, 1});
}

Outcome outcome_apply(const Change *change) {
    return outcome_with(OUTCOME_APPLY, (ChangeList){change, 1});
}

Outcome undo_latest(G_GNUC_UNUSED View *view, G_GNUC_UNUSED const void *item) {
    return outcome_apply(&(Change){CHANGE_UNDO});
}

const Change *view_staged(const View *view, const Change *like, size_t *index) {
    const Changes *staged = view->host.staged ? view->host.staged(view->host.data) : NULL;
    return staged ? changes_find(staged, like, index) : NULL;
}

// The first time, or the next one up from what is staged already.
static const char *next_duration(const Change *staged) {
    static const char *const durations[] = {"10m", "1h", "8h", "1d"};
    for (size_t i = 0; staged && i + 1 < G_N_ELEMENTS(durations); i++)
        if (g_strcmp0(staged->duration, durations[i]) == 0)
            return durations[i + 1];
    return durations[0];
}

Outcome outcome_stage_for_a_time(const View *view, ChangeList changes) {
    g_autofree Change *timed = g_memdup2(changes.items, changes.count * sizeof *timed);
    const char *duration = next_duration(view_staged(view, &timed[0], NULL));
    for (size_t i = 0; i < changes.count; i++) {
        ChangeOp op = timed[i].op;
        if (op != CHANGE_GRANT && op != CHANGE_PATCH_SET) {
            g_autofree char *command = change_command(&timed[i]);
            return outcome_notice("Only grants and sandbox keys expire; this needs: %s", command);
        }
        timed[i].duration = duration;
    }
    Outcome outcome = outcome_stage_all((ChangeList){timed, changes.count});
    outcome.text = g_strdup_printf("Staged for %s. The same key again makes it %s.", duration,
                                   next_duration(&timed[0]));
    return outcome;
}

Outcome view_run(View *view, const Verb *verb, int index) {
    bool has_row = view->ops->columns && index >= 0 && index < view_count(view);
    if (!has_row && !verb->without_row)
        return outcome_notice("Nothing is selected.");
    return verb->run(view, has_row ? view->rows->pdata[index] : NULL);
}
