#include "tui/actions/pair.h"

#include <stdio.h>
#include <unistd.h>

#include "client/pairing.h"
#include "tui/actions/invocation.h"
#include "tui/shell/ask.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pairing, pairing_free)

// An impostor would approve anything, so this end has to agree too.
static bool codes_match(Error **error) {
    return ask_yes("Did the engine's operator see the same code? [y/N] ") ||
           error_set(error, ERROR_FAILED, "not paired; nothing was pinned");
}

static bool pair(Invocation *invocation, Error **error) {
    bool trusting = invocation_has(invocation, "yes");
    if (!trusting && !isatty(STDIN_FILENO))
        return error_set(error, ERROR_INPUT, "pairing asks a question; use a terminal, or --yes");
    const char *url = invocation_operand(invocation, 0);
    const char *name = invocation_option(invocation, "name");
    g_autofree char *usual_name = g_strdup_printf("%s@%s", g_get_user_name(), g_get_host_name());
    g_autoptr(Pairing) pairing =
        pairing_begin(url, name ? name : usual_name, invocation_has(invocation, "replace"), error);
    if (!pairing)
        return false;
    printf("Pairing code: %s\n\n"
           "The engine's operator compares it with the one in their console (:peers), and\n"
           "approves it there or with: cordon peer approve CODE viewer|runner|operator\n",
           pairing_code(pairing));
    fflush(stdout);
    g_autofree char *role = pairing_await(pairing, error);
    g_autofree char *pin =
        role && (trusting || codes_match(error)) ? pairing_pin(pairing, error) : NULL;
    if (pin)
        invocation_say(invocation, "Paired as %s. The engine's certificate is pinned in %s", role,
                       pin);
    return pin != NULL;
}

void pair_run(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    pair(invocation, &error);
    invocation_finish(invocation, error);
}
