#include "views/review.h"

#include <string.h>

#include "views/bundle.h"
#include "views/listing.h"
#include "views/render.h"

enum { MOST_FILES_FOR_CONSENT = 12 };

static void write_title(const Review *review, Page *page) {
    Line *title = line_new();
    line_addf(title, STYLE_HEADING, "%s %s", review->name, review->version);
    if (review->upgrade)
        line_addf(title, STYLE_WARNING, ", an upgrade from %s", review->upgrade->from_version);
    if (*review->title && strcmp(review->title, review->name) != 0)
        line_addf(title, STYLE_DIM, "%s%s", glyphs()->separator, review->title);
    page_title(page, title);
}

void review_write_verdict(const Review *review, Page *page) {
    page_addf(page, STYLE_STRONG, "%s", review->verdict);
    if (review->needs_platform && review->installable)
        page_addf(page, STYLE_WARNING,
                  "It takes platform scope, as its node kinds have platform names.");
    page_section(page, "It cannot be installed", STYLE_DANGER, review->violations);
    page_section(page, "Unusual", STYLE_WARNING, review->unusual);
}

static const struct {
    const char *mark;
    Style style;
} change_looks[] = {[DIFFERENCE_ADDED] = {"+", STYLE_WARNING},
                    [DIFFERENCE_REMOVED] = {"-", STYLE_GOOD},
                    [DIFFERENCE_CHANGED] = {"~", STYLE_ACCENT}};

void review_add_change(Line *line, DifferenceKind change) {
    line_addf(line, change_looks[change].style, "%s %s", change_looks[change].mark,
              difference_kind_names[change]);
}

static void write_difference(const Difference *difference, Page *page) {
    Style style = change_looks[difference->change].style;
    Line *prefix = line_new();
    review_add_change(prefix, difference->change);
    line_pad(prefix, (int)strlen("~ changed "));
    line_addf(prefix, style, "%-10s ", difference->what);
    page_hang(page, prefix, line_of(style, difference->value));
}

static void write_upgrade(const Review *review, ReviewDepth depth, Page *page) {
    const Upgrade *upgrade = review->upgrade;
    Line *heading = line_new();
    line_addf(heading, STYLE_HEADING, "Since %s: ", upgrade->from_version);
    line_add(heading, upgrade->widens ? STYLE_DANGER : STYLE_GOOD,
             upgrade->widens ? "it can reach more" : "it can reach no more than before");
    page_gap(page);
    page_add(page, heading);
    if (strcmp(upgrade->from_version, review->version) == 0)
        page_addf(page, STYLE_WARNING, "The version is the same, but the bytes are not.");
    for (size_t i = 0; i < upgrade->changes.count; i++)
        if (depth != REVIEW_RECAP || upgrade->changes.items[i].change == DIFFERENCE_ADDED)
            write_difference(&upgrade->changes.items[i], page);
    if (depth != REVIEW_RECAP)
        page_field_joined(page, "Grants kept", STYLE_ACCENT, upgrade->grants_kept);
    page_field_joined(page, "Grants lost", STYLE_WARNING, upgrade->grants_dropped);
}

// What is odd about a host stands under "Unusual".
static void write_hosts(const Review *review, Page *page) {
    if (review->hosts.count > 0)
        page_field_joined(page, "Hosts", STYLE_STRONG, review->hosts);
    else
        page_field_text(page, "Hosts", STYLE_DIM, "none declared");
}

static void write_credentials(const Review *review, Page *page) {
    for (size_t i = 0; i < review->credentials.count; i++) {
        const CredentialKind *credential = &review->credentials.items[i];
        Line *line = line_of(STYLE_PLAIN, credential->kind);
        if (credential->fields.count > 0) {
            line_add(line, STYLE_DIM, ": ");
            add_list(line, STYLE_DIM, credential->fields);
        }
        page_field(page, i == 0 ? "Asks for" : NULL, line);
    }
}

static void write_program(const Program *program, Page *page) {
    g_autofree char *command = command_text(program->command.items);
    page_field_text(page, "Command", STYLE_STRONG, command);
    page_field_text(page, "Interpreter", STYLE_PLAIN, program->interpreter);
    page_field_list(page, "Reads", STYLE_PLAIN, program->read);
    page_field_list(page, "Writes", STYLE_WARNING, program->write);
    page_field_joined(page, "Variables", STYLE_PLAIN, program->env);
    page_field_list(page, "Secrets", STYLE_WARNING, program->secrets);
}

static void write_capability(const Review *review, Capability capability, ReviewDepth depth,
                             Page *page) {
    Line *line = line_new();
    if (depth == REVIEW_FOR_CONSENT)
        add_first_reason(line, review->reasons, capability, review->name);
    if (line->width == 0)
        line_add(line, STYLE_PLAIN, capability_meaning(capability));
    Line *label = line_of(STYLE_STRONG, capability_title(capability));
    line_pad(label, page->label_width);
    page_hang(page, label, line);
    if (depth == REVIEW_IN_FULL)
        write_reason_tree(review->reasons, capability, review->name, page);
}

static void write_reach(const Review *review, Page *page) {
    page_heading(page, "What it can reach");
    write_hosts(review, page);
    write_credentials(review, page);
    page_field_joined(page, "Composes", STYLE_PLAIN, review->composes);
    if (review->program)
        write_program(review->program, page);
    page_field_joined(page, "Unknown", STYLE_WARNING, review->unknown_kinds);
    page_field_joined(page, "Cannot run", STYLE_WARNING, review->unsupported_kinds);
}

static void write_capabilities(const Review *review, ReviewDepth depth, Page *page) {
    page_heading(page, "Capabilities, derived from what it is made of");
    guint before = page->lines->len;
    for (Capability capability = 0; capability < CAPABILITY_COUNT; capability++)
        if (review->capabilities.has[capability])
            write_capability(review, capability, depth, page);
    if (page->lines->len == before)
        page_addf(page, STYLE_GOOD, "None: it can only compute on its input.");
}

static void write_nodes(const Review *review, Page *page) {
    if (review->nodes.count > 0)
        page_heading(page, "Nodes that it adds");
    for (size_t i = 0; i < review->nodes.count; i++) {
        const Node *node = &review->nodes.items[i];
        Line *line = line_of(STYLE_PLAIN, node->kind);
        line_addf(line, STYLE_DIM, "  %s%s", node->title, node->trigger ? " (trigger)" : "");
        page_hang(page, line_of(STYLE_DIM, glyphs()->bullet), line);
    }
}

static void write_contents(const Review *review, size_t most, Page *page) {
    Line *files = line_new();
    for (size_t i = 0; i < MIN(review->files.count, most); i++)
        line_addf(files, STYLE_PLAIN, "%s%s", i ? ", " : "", review->files.items[i].path);
    add_more(files, most, review->files.count);
    page_field(page, "Files", files);
    if (review->scripts.count == 0)
        return;
    Line *scripts = line_new();
    for (size_t i = 0; i < MIN(review->scripts.count, most); i++)
        line_addf(scripts, STYLE_PLAIN, "%s%s > %s", i ? ", " : "",
                  review->scripts.items[i].function, review->scripts.items[i].node);
    add_more(scripts, most, review->scripts.count);
    page_field(page, "Scripts", scripts);
}

static void write_package(const Review *review, ReviewDepth depth, Page *page) {
    page_heading(page, "The package");
    write_contents(review, depth == REVIEW_IN_FULL ? SIZE_MAX : MOST_FILES_FOR_CONSENT, page);
    if (depth == REVIEW_IN_FULL) {
        page_field_text(page, "Author says", STYLE_DIM, review->description);
        page_field_text(page, "Read from", STYLE_DIM, review->path);
        page_field_text(page, "Generation", STYLE_DIM, review->generation);
        if (*review->risk && review->type == PACKAGE_BUNDLE) {
            Line *risk = line_new();
            line_addf(risk, STYLE_DIM, "%s, on Zebflow's scale", review->risk);
            page_field(page, "Risk", risk);
        }
    }
    page_add(page, line_of(STYLE_DIM, review->digest));
}

// The sentence under "Unusual" names only the first few.
static bool unusual_names_every_url(const Review *review) {
    const Strings urls = review->undeclared_urls;
    for (size_t i = 0; i < review->unusual.count; i++) {
        size_t named = 0;
        while (named < urls.count && strstr(review->unusual.items[i], urls.items[named]))
            named++;
        if (named == urls.count)
            return true;
    }
    return false;
}

static void write_cautions(const Review *review, Page *page) {
    page_section(page, "In Zebflow, installing it also does this", STYLE_WARNING, review->effects);
    page_section(page, "Not reviewed", STYLE_WARNING, review->not_reviewed);
}

void review_write(const Review *review, ReviewDepth depth, Page *page) {
    if (depth != REVIEW_RECAP)
        write_title(review, page);
    review_write_verdict(review, page);
    if (review->upgrade)
        write_upgrade(review, depth, page);
    write_cautions(review, page);
    if (depth == REVIEW_RECAP)
        return;
    write_reach(review, page);
    if (!unusual_names_every_url(review))
        page_section(page, "URLs in it whose hosts it did not declare", STYLE_WARNING,
                     review->undeclared_urls);
    page_section(page, "Warnings", STYLE_WARNING, review->warnings);
    write_capabilities(review, depth, page);
    if (depth == REVIEW_IN_FULL)
        write_nodes(review, page);
    write_package(review, depth, page);
}

static void write_changes(const Review *review, const ContentList *changes, Page *page) {
    if (!review->upgrade) {
        page_gap(page);
        page_addf(page, STYLE_DIM, "There is no diff, as %s.",
                  review->unchanged ? "the bytes are the same" : "it replaces no other version");
    }
    for (size_t i = 0; i < changes->count; i++) {
        const Content *content = &changes->items[i];
        page_gap(page);
        write_difference(&(Difference){content->what, content->name, content->change}, page);
        listing_write(content, G_MAXINT, page);
    }
}

Page *review_page(const Review *review, const ContentList *changes, int width) {
    Page *page = page_new(width);
    review_write(review, REVIEW_IN_FULL, page);
    if (changes)
        write_changes(review, changes, page);
    return page;
}
