#include "engine/policy/preview.h"

#include "engine/policy/edit.h"
#include "engine/policy/gaps.h"
#include "engine/policy/stops.h"
#include "engine/policy/undo.h"

static Preview *preview_between(const Policy *before, Policy *after, int64_t now) {
    Preview *preview = g_atomic_rc_box_new0(Preview);
    preview->before = policy_ref(before);
    preview->after = after;
    preview->differences = diff_policies(before, after);
    preview->effects = effects_of(before, after, preview->differences, now);
    for (guint i = 0; i < preview->effects->len; i++)
        preview->direction =
            MAX(preview->direction, ((Effect *)preview->effects->pdata[i])->direction);
    return preview;
}

static guint count_op(const GPtrArray *changes, ChangeOp op) {
    guint count = 0;
    for (guint i = 0; i < changes->len; i++)
        count += ((const Change *)changes->pdata[i])->op == op;
    return count;
}

static bool check_company(const GPtrArray *changes, Error **error) {
    guint undos = count_op(changes, CHANGE_UNDO);
    if (undos > 0 && undos < changes->len)
        return error_set(error, ERROR_INPUT, "an undo cannot be staged with other changes");
    if (count_op(changes, CHANGE_PROJECT_ADD) > 0 && changes->len > 1)
        return error_set(error, ERROR_INPUT, "a new project cannot be staged with other changes");
    return true;
}

Preview *preview_new(const Policy *before, const GPtrArray *changes, const char *actor, int64_t now,
                     Error **error) {
    g_autoptr(Draft) draft = draft_new(before);
    g_autoptr(json_t) reviews = json_array();
    if (!check_company(changes, error) ||
        !edit_all(&(Edit){draft, now, actor, reviews}, changes, error))
        return NULL;
    bool undoes = count_op(changes, CHANGE_UNDO) > 0;
    if (!undoes)
        undo_remember(draft, before);

    Preview *preview = preview_between(before, draft_finish(draft, before->revision + 1), now);
    preview->reviews = g_steal_pointer(&reviews);
    preview->cause = undoes ? "undo" : NULL;
    if (count_op(changes, CHANGE_PROJECT_ADD) > 0) {
        g_ptr_array_add(preview->effects, effect_of_new_project(before->project));
        preview->direction = EFFECT_NEUTRAL;
    }
    return preview;
}

Preview *preview_of_expiry(const Policy *before, int64_t now) {
    Preview *preview = preview_between(before, draft_expire(before, now), now);
    preview->reviews = json_array();
    preview->cause = "expire";
    return preview;
}

Preview *preview_ref(const Preview *preview) {
    return g_atomic_rc_box_acquire((Preview *)preview);
}

static void preview_clear(void *data) {
    Preview *preview = data;
    g_ptr_array_unref(preview->effects);
    g_array_unref(preview->differences);
    json_decref(preview->reviews);
    policy_unref(preview->before);
    policy_unref(preview->after);
}

void preview_unref(Preview *preview) {
    if (preview)
        g_atomic_rc_box_release_full(preview, preview_clear);
}

static void add_effects(const Preview *preview, json_t *object) {
    json_t *changes = json_array(), *opens = json_array();
    const char *word = NULL;
    for (guint i = 0; i < preview->effects->len; i++) {
        const Effect *effect = preview->effects->pdata[i];
        json_array_append_new(changes, effect_to_json(effect));
        if (effect->opens)
            json_array_append_new(opens, json_of_text(effect->opens));
        if (!word && effect->direction == EFFECT_WIDENS)
            word = effect->word;
    }
    json_object_update_new(object,
                           json_pack("{s:o, s:b, s:o, s:o}", "changes", changes, "widens",
                                     word != NULL, "confirm", json_of_text(word), "opens", opens));
}

static void add_stops(const Preview *preview, json_t *object) {
    json_t *stops = stops_find(preview->before, preview->after, preview->differences);
    json_t *breaks = json_array();
    for (size_t i = 0; i < json_array_size(stops); i++)
        json_array_append(breaks, json_object_get(json_array_get(stops, i), "bundle"));
    json_object_set_new(object, "breaks", breaks);
    json_object_set_new(object, "stops", stops);
}

json_t *preview_to_json(const Preview *preview) {
    json_t *object =
        json_pack("{s:n, s:o, s:I}", "token", "project", json_of_text(preview->before->project),
                  "revision", (json_int_t)preview->before->revision);
    add_effects(preview, object);
    add_stops(preview, object);
    json_object_update_new(object,
                           gaps_compare(preview->before, preview->after, preview->differences));

    g_auto(Patch) patch = {0};
    policy_patch(preview->after, &patch);
    json_object_update_new(object, json_pack("{s:O, s:o, s:n}", "reviews", preview->reviews,
                                             "patch", patch_to_json(&patch), "replay"));
    return object;
}
