#include "tui/confirm.h"

#include "tui/link.h"
#include "tui/navigate.h"
#include "views/render.h"

typedef struct {
    Console *console;
    Client *client;
    Invocation *invocation;
    const Preview *preview;
    Replay *replay; // NULL until it arrives
    bool asks;      // or else it only shows
    bool *put_off;
} Confirmation;

static void confirmation_free(void *data) {
    Confirmation *confirmation = data;
    client_cancel(confirmation->client, confirmation);
    model_unref(confirmation->replay);
    g_free(confirmation);
}

static Page *render_preview(void *data, int width) {
    const Confirmation *confirmation = data;
    const Preview *preview = confirmation->preview;
    const Summary *summary = confirmation->console->summary;
    const char *digest_read = review_view_digest(navigate_pane(confirmation->console)->view);
    Page *page = preview_page(preview, confirmation->replay, digest_read, width);
    if (summary && !preview_is_of_peers(preview) &&
        g_str_equal(summary->project, preview->project) && summary->revision > preview->revision) {
        page_gap(page);
        page_addf(page, STYLE_DANGER,
                  "The policy has changed since this preview, so the engine will refuse it. Your "
                  "change is kept, to preview again.");
    }
    if (!confirmation->asks) {
        page_gap(page);
        page_addf(page, STYLE_WARNING, "This is only a preview: nothing is applied.");
    }
    return page;
}

// The preview stands without its replay, so a failure only leaves that part out.
static void replay_arrived(void *data, const void *reply, const Error *error) {
    Confirmation *confirmation = data;
    if (error)
        return;
    confirmation->replay = model_ref(reply);
    dialog_invalidate(confirmation->console->dialog);
    confirmation->console->stale = true;
}

static void preview_closed(void *data, const char *answer) {
    const Confirmation *confirmation = data;
    invocation_answer(confirmation->invocation, answer != NULL);
}

static void preview_put_off(void *data) {
    *((Confirmation *)data)->put_off = true;
}

void confirm_preview(Console *console, Invocation *invocation, const Preview *preview,
                     bool *put_off) {
    Confirmation *confirmation = g_new(Confirmation, 1);
    bool asks = preview->token && !invocation_is_dry_run(invocation) && !link_is_read_only(console);
    *confirmation = (Confirmation){console,      console->frontend.client, invocation, preview,
                                   .asks = asks, .put_off = put_off};
    DialogKind question = preview->confirm ? DIALOG_WORD : DIALOG_YES;
    console->dialog =
        dialog_new(&(DialogOptions){.kind = asks ? question : DIALOG_READ,
                                    .title = preview_title(preview, invocation_undoes(invocation)),
                                    .word = preview->confirm,
                                    .render = render_preview,
                                    .closed = preview_closed,
                                    .put_off = asks && put_off ? preview_put_off : NULL,
                                    .data = confirmation,
                                    .destroy = confirmation_free});
    console->stale = true;
    if (preview->token && !preview->replay)
        client_replay(confirmation->client, preview, replay_arrived, confirmation);
}

static Page *render_secret(void *data G_GNUC_UNUSED, int width) {
    Page *page = page_new(width);
    page_addf(
        page, STYLE_PLAIN,
        "Type or paste it, then press Enter. It is never shown, and the history does not keep it.");
    return page;
}

static void secret_closed(void *data, const char *answer) {
    invocation_give_secret(data, answer);
}

void confirm_secret(Console *console, Invocation *invocation, const char *label) {
    console->dialog = dialog_new(&(DialogOptions){.kind = DIALOG_SECRET,
                                                  .title = line_of(STYLE_STRONG, label),
                                                  .render = render_secret,
                                                  .closed = secret_closed,
                                                  .data = invocation});
    console->stale = true;
}
