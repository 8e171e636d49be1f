#include "tui/actions/listing.h"

#include "base/text.h"
#include "client/streams.h"
#include "tui/actions/csv.h"
#include "tui/actions/output.h"
#include "tui/actions/values.h"
#include "views/render.h"

#define PAGE_ROWS 500
#define PROGRESS_ROWS 10000

typedef struct {
    Output *output;
    Format format;
    bool follow, interrupted;
    int64_t rows;
    int64_t wanted; // how many older rows --last still asks for
} Listing;

static void write_decoded(const Listing *listing, const Refusal *refusal, bool colour) {
    FILE *out = listing->output->stream;
    if (listing->format == FORMAT_CSV) {
        csv_write_refusal(out, refusal);
        return;
    }
    g_autoptr(Line) line = refusal_line(refusal);
    line_print(line, out, colour);
}

static bool write_row(Invocation *invocation, const char *json, Error **error) {
    const Listing *listing = invocation_state(invocation);
    if (listing->format == FORMAT_JSONL) {
        fputs(json, listing->output->stream);
        putc('\n', listing->output->stream);
        return true;
    }
    const Refusal *refusal = refusal_decode(json, error);
    if (!refusal)
        return false;
    write_decoded(listing, refusal, invocation_frontend(invocation)->colour);
    model_unref(refusal);
    return true;
}

static bool check_written(const Listing *listing, Error **error) {
    FILE *out = listing->output->stream;
    if (listing->follow)
        fflush(out);
    return !ferror(out) || error_set_errno(error, ERROR_FAILED, "cannot write the refusals");
}

static void on_row(void *data, const char *json) {
    Invocation *invocation = data;
    Listing *listing = invocation_state(invocation);
    g_autoptr(Error) error = NULL;
    listing->interrupted = false;
    if (!write_row(invocation, json, &error) || !check_written(listing, &error))
        invocation_finish(invocation, error);
    else if (++listing->rows % PROGRESS_ROWS == 0 && listing->output->path)
        invocation_progress(invocation, "Exporting: %s refusals", text_count(listing->rows).text);
}

static void on_rows_ended(void *data, const Error *error) {
    Invocation *invocation = data;
    const Listing *listing = invocation_state(invocation);
    if (!error && listing->rows == 0 && listing->format == FORMAT_TEXT)
        print_note(invocation_has(invocation, "filter") ? "no refusal matches the filter"
                                                        : "no refusal is recorded in this project");
    g_autofree char *what = g_strdup_printf("%s refusal%s", text_count(listing->rows).text,
                                            listing->rows == 1 ? "" : "s");
    output_finish(listing->output, invocation, what, error);
}

static void on_interrupted(void *data, const Error *error) {
    Listing *listing = invocation_state(data);
    g_autofree char *note = g_strconcat(error->message, "; waiting to resume", NULL);
    if (!listing->interrupted)
        print_note(note);
    listing->interrupted = true;
}

static void stream_after(Invocation *invocation, int64_t seq) {
    const Listing *listing = invocation_state(invocation);
    if (listing->format == FORMAT_CSV)
        csv_write_header(listing->output->stream);
    client_stream_refusals(invocation_client(invocation), invocation_option(invocation, "filter"),
                           seq, listing->follow,
                           &(RecordReader){on_row, on_rows_ended, on_interrupted, invocation});
}

static void on_tail_page(void *data, const void *reply, const Error *error);

static void fetch_tail_page(Invocation *invocation, int64_t before) {
    const Listing *listing = invocation_state(invocation);
    RefusalQuery query = {invocation_option(invocation, "filter"),
                          CLAMP(listing->wanted, 1, PAGE_ROWS), before};
    client_refusals(invocation_client(invocation), &query, on_tail_page, invocation);
}

// Pages back to where `--last` starts. Without it, one page proves that the engine is there and
// takes the filter, since a stream that follows would wait for it for ever.
static void on_tail_page(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    Listing *listing = invocation_state(invocation);
    const RefusalPage *page = reply;
    if (invocation_failed(invocation, error))
        return;
    if (listing->wanted == 0 || page->rows.count == 0 || !page->older) {
        stream_after(invocation, 0);
        return;
    }
    listing->wanted -= page->rows.count;
    if (listing->wanted > 0)
        fetch_tail_page(invocation, page->rows.items[0].seq);
    else
        stream_after(invocation, page->rows.items[0].seq - 1);
}

void list_refusals(Invocation *invocation, const char *file, Format format) {
    g_autoptr(Error) error = NULL;
    Listing *listing = invocation_keep(invocation, g_new0(Listing, 1), g_free);
    invocation_set_state(invocation, listing);
    *listing = (Listing){output_open(invocation, file, &error), format,
                         invocation_has(invocation, "follow"),
                         .wanted = value_count(invocation, "last", &error)};
    if (invocation_failed(invocation, error))
        return;
    if (listing->wanted || listing->follow)
        fetch_tail_page(invocation, 0);
    else
        stream_after(invocation, 0);
}
