#include "engine/gate/guest.h"

#include "engine/policy/dispatch.h"
#include "engine/store/traffic.h"

Guest *guest_new(const Services *services, const char *project, const Caller *caller) {
    Guest *guest = g_new0(Guest, 1);
    guest->services = services;
    guest->project = g_strdup(project);
    guest->egress.caller = (Caller){chain_ref(caller->chain), g_strdup(caller->kind),
                                    g_strdup(caller->node), g_strdup(caller->run)};
    guest->egress.from_script = !caller->chain;
    guest->secrets = redactor_new();
    return guest;
}

void guest_free(Guest *guest) {
    const Caller *caller = &guest->egress.caller;
    chain_unref((Chain *)caller->chain);
    g_free((char *)caller->kind);
    g_free((char *)caller->node);
    g_free((char *)caller->run);
    g_clear_pointer(&guest->narrowed, sandbox_unref);
    redactor_free(guest->secrets);
    g_free(guest->project);
    g_free(guest);
}

struct event_base *guest_base(const Guest *guest) {
    return loop_base(guest->services->loop);
}

const Policy *guest_policy(const Guest *guest) {
    return state_policy(guest->services->state, guest->project, NULL);
}

const char *guest_name(const Guest *guest) {
    return chain_innermost(guest->egress.caller.chain);
}

static Refusal *check(const Policy *policy, const Egress *egress, const Target *target,
                      const Address *address) {
    Refusal *refusal = egress_check_target(policy, egress, target);
    return refusal || !address ? refusal : egress_check_address(policy, egress, target, address);
}

Refusal *guest_check(const Guest *guest, const Target *target, const Address *address) {
    const Policy *policy = guest_policy(guest);
    Egress egress = guest->egress;
    Refusal *refusal = check(policy, &egress, target, address);
    egress.sandbox = guest->narrowed;
    return refusal || !egress.sandbox ? refusal : check(policy, &egress, target, address);
}

Refusal *guest_refusal(const Guest *guest, RefusalCode code, const char *host, uint16_t port,
                       const char *subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const Caller *caller = &guest->egress.caller;
    Refusal *refusal =
        dispatch_refuse(guest_policy(guest), caller, code, subject, "%s %s", caller->kind, what);
    refusal->host = g_strdup(host);
    refusal->port = port;
    return refusal;
}

static void redact_field(const Redactor *secrets, char **field) {
    g_autofree char *plain = *field;
    *field = redact_text(secrets, plain);
}

void guest_record(Guest *guest, Refusal *refusal) {
    if (!redactor_is_empty(guest->secrets)) {
        redact_field(guest->secrets, &refusal->host);
        redact_field(guest->secrets, &refusal->subject);
        redact_field(guest->secrets, &refusal->message);
    }
    guest->was_refused = true;
    store_refuse(guest->services->store, refusal);
}

void guest_count(const Guest *guest, const Target *target, const Address *address) {
    g_autofree char *host = redact_text(guest->secrets, target->host);
    g_autofree char *private =
        address_scope(address) == ADDRESS_PUBLIC ? NULL : address_format(address);
    store_count_traffic(guest->services->store,
                        &(Traffic){guest->project, chain_names(guest->egress.caller.chain), host,
                                   target->port, private,
                                   .from_script = guest->egress.from_script});
}

void guest_announce(const Guest *guest) {
    guest->services->observer(guest->project, guest->services->observer_data);
}
