// Running a program in the sandbox, and finding out why a machine cannot.
#include "client/exec.h"
#include "tui/actions/groups.h"
#include "tui/actions/output.h"

static void exec(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    int status = exec_program(invocation_client(invocation), invocation_operand(invocation, 0),
                              invocation_operands(invocation, 1), print_note, &error);
    if (!invocation_failed(invocation, error))
        invocation_exit(invocation, status);
}

static void show_findings(Invocation *invocation, const FindingList *findings) {
    g_autoptr(Page) page = page_new(invocation_frontend(invocation)->width);
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *finding = &findings->items[i];
        Line *line = finding->ok ? line_of(STYLE_GOOD, "ok") : line_of(STYLE_DANGER, "MISSING");
        line_addf(line, STYLE_PLAIN, ": %s", finding->detail);
        page_field(page, finding->name, line);
        if (!finding->ok)
            page_field_text(page, NULL, STYLE_ACCENT, finding->remedy);
    }
    invocation_show_page(invocation, page);
}

static void on_findings(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    const FindingList *findings = reply;
    if (invocation_failed(invocation, error))
        return;
    if (!invocation_print_json(invocation, findings))
        show_findings(invocation, findings);
    bool healthy = true;
    for (size_t i = 0; i < findings->count; i++)
        healthy &= findings->items[i].ok;
    if (healthy)
        invocation_finish(invocation, NULL);
    else
        invocation_fail(invocation, ERROR_FAILED,
                        "a protection is missing on the engine's machine");
}

static void doctor(Invocation *invocation) {
    client_doctor(invocation_client(invocation), on_findings, invocation);
}

const Action program_actions[] = {
    {
        "exec",
        "PROGRAM [ARG...]",
        "run an installed program in its sandbox",
        .details = "Input, output, signals and the exit status pass through. Everything after the "
                   "name goes to the program, so put cordon's own options before it.",
        .examples = "exec notes\n"
                    "--project shop exec build --target dist",
        .traits = ACTION_CHANGES | ACTION_SHELL_ONLY | ACTION_PASS_REST,
        .run = exec,
    },
    {
        "doctor",
        "",
        "try the kernel's protections, and say how to get any that is missing",
        .examples = "doctor",
        .run = doctor,
    },
    {NULL},
};
