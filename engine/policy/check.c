#include "engine/policy/check.h"

#include "base/text.h"
#include "engine/net/host.h"
#include "engine/policy/draft.h"
#include "engine/policy/egress.h"

// No package can have this name.
#define LISTING "--hosts"

static const char *verdict_of(const Refusal *refusal) {
    if (!refusal)
        return "allow";
    if (refusal->code == REFUSAL_URL_INVALID || refusal->code == REFUSAL_PRIVATE_ADDRESS)
        return refusal_code_word(refusal->code);
    return "undeclared";
}

// The verdict `undeclared` also covers a denial, a suspension and a withheld network.
static bool is_blocked(const Refusal *refusal) {
    return g_str_equal(verdict_of(refusal), "undeclared") &&
           (refusal->code != REFUSAL_UNDECLARED_HOST ||
            g_strcmp0(refusal->subject, REFUSAL_BY_DENIAL) == 0);
}

static char *why_listed(const Installed *installed, const char *host) {
    if (!installed)
        return g_strdup("the project's own pipelines have no host list");
    if (!installed->package)
        return g_strdup_printf("%s is declared in the list", host);
    if (installed_any_host(installed))
        return g_strdup_printf("'%s' may reach any public host", installed->name);
    bool declared = installed_host_standing(installed, host) == HOST_DECLARED;
    return g_strdup_printf("%s is %s '%s'", host, declared ? "declared by" : "granted to",
                           installed->name);
}

static char *what_of_its_address(const Policy *policy, const Egress *egress, const Target *target) {
    Address address;
    if (!egress_known_address(policy, target, &address))
        return g_strdup("the name was not resolved (no DNS, no connection), so its address is "
                        "checked only when a request is made");
    g_autoptr(Refusal) refusal = egress_check_address(policy, egress, target, &address);
    g_autofree char *text = address_format(&address);
    const char *standing = refusal                                     ? "private, and is refused"
                           : address_scope(&address) == ADDRESS_PUBLIC ? "public"
                                                                       : "private, but open";
    return g_strdup_printf(
        target->is_literal ? "%s is %s" : "no DNS was asked, but the name leads to %s, which is %s",
        text, standing);
}

json_t *check_url(const Policy *policy, const char *bundle, const char *url, Error **error) {
    const Installed *installed =
        bundle ? policy_require(policy, TABLE_BUNDLES, bundle, error) : NULL;
    if (bundle && !installed)
        return NULL;
    g_autoptr(Chain) chain = bundle ? chain_enter(NULL, bundle) : NULL;
    Egress egress = {.caller.chain = chain};
    g_autoptr(Target) target = NULL;
    g_autoptr(Refusal) refusal = egress_check_url(policy, &egress, url, &target);

    g_autofree char *listed = refusal ? NULL : why_listed(installed, target->host);
    g_autofree char *address = refusal ? NULL : what_of_its_address(policy, &egress, target);
    return json_pack(
        "{s:s, s:b, s:o, s:o}", "verdict", verdict_of(refusal), "blocked", is_blocked(refusal),
        "host", json_of_text(target ? target->host : NULL), "reason",
        refusal ? json_of_text(refusal->message) : json_sprintf("%s; %s", listed, address));
}

json_t *check_with_hosts(const Policy *policy, const char *hosts, const char *url, Error **error) {
    g_auto(GStrv) entries = text_split_list(hosts);
    for (GStrv entry = entries; *entry; entry++) {
        g_autofree char *folded = host_pattern_fold(*entry, error);
        if (!folded)
            return NULL;
    }
    g_autoptr(Policy) empty = policy_new(policy->project, policy->regime, policy->platform);
    g_autoptr(Draft) draft = draft_new(empty);
    g_autoptr(Installed) listing = installed_new_listing(LISTING, (const char *const *)entries);
    draft_put_bundle(draft, LISTING, listing);
    return check_url(draft_policy(draft), LISTING, url, error);
}
