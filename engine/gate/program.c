#include "engine/gate/program.h"

#include "engine/policy/dispatch.h"

void admission_clear(Admission *admission) {
    g_clear_pointer(&admission->guest, guest_free);
    g_clear_pointer(&admission->plan, plan_free);
    g_clear_pointer(&admission->handout.digest, g_free);
    g_clear_pointer(&admission->notices, g_ptr_array_unref);
}

// The refusal, already recorded, or NULL.
static Refusal *hand_over(Admission *admission, Capability capability) {
    Guest *guest = admission->guest;
    Refusal *refusal = dispatch_check_use(guest_policy(guest), &guest->egress.caller, capability);
    if (refusal)
        guest_record(guest, refusal);
    else
        admission->handout.capabilities |= CAPABILITY_BIT(capability);
    return refusal;
}

static bool may_have(Admission *admission, Capability capability, const char *what) {
    g_autoptr(Refusal) refusal = hand_over(admission, capability);
    if (refusal)
        g_ptr_array_add(admission->notices,
                        g_strdup_printf("starting without its %s: %s", what, refusal->message));
    return !refusal;
}

static bool add_secret(Admission *admission, const ProgramSecret *secret, Error **error) {
    const Credential *credential = policy_require(guest_policy(admission->guest), TABLE_CREDENTIALS,
                                                  secret->credential, error);
    if (!credential)
        return error_prefix(error, "spec.secrets.%s", secret->variable);
    const char *value = credential_secret(credential, secret->field);
    if (value) {
        // Host names are folded to lower case before they are recorded.
        g_autofree char *folded = g_ascii_strdown(value, -1);
        redactor_add(admission->guest->secrets, value);
        redactor_add(admission->guest->secrets, folded);
    } else if (!(value = credential_field(credential, secret->field))) {
        return error_set(error, ERROR_INPUT, "spec.secrets.%s: credential '%s' has no field '%s'",
                         secret->variable, secret->credential, secret->field);
    }
    g_hash_table_insert(admission->plan->environment, g_strdup(secret->variable), g_strdup(value));
    return true;
}

// A script's `#!/usr/bin/env node` must find the same interpreter inside as the review showed.
static void add_runtime(Plan *plan, const Program *program) {
    for (char **path = program->runtime; *path; path++) {
        bool is_link = g_file_test(*path, G_FILE_TEST_IS_SYMLINK);
        g_ptr_array_add(is_link ? plan->links : plan->read, g_strdup(*path));
        if (is_link)
            g_ptr_array_add(plan->search, g_path_get_dirname(*path));
    }
    if (g_strv_contains((const char *const *)program->runtime, program->interpreter))
        g_ptr_array_add(plan->search, g_path_get_dirname(program->interpreter));
}

static bool make_plan(Admission *admission, const Program *program, char **environment,
                      Error **error) {
    Plan *plan = admission->plan = plan_new(program->folder);
    plan_add(plan->argv, (const char *const *)program->command);
    add_runtime(plan, program);
    plan_pass_variables(plan, (const char *const *)program->env, environment);
    if ((program->read[0] || program->write[0]) &&
        may_have(admission, CAPABILITY_FILESYSTEM, "paths")) {
        plan_add(plan->read, (const char *const *)program->read);
        plan_add(plan->write, (const char *const *)program->write);
    }
    if (program->secrets->len > 0 && may_have(admission, CAPABILITY_CREDENTIAL, "secrets"))
        for (guint i = 0; i < program->secrets->len; i++)
            if (!add_secret(admission, program->secrets->pdata[i], error))
                return false;
    return true;
}

bool program_admit(const Services *services, const char *project, const char *name,
                   char **environment, Admission *admission, Error **error) {
    const Policy *policy = state_policy(services->state, project, error);
    const Installed *installed = policy ? policy_require(policy, TABLE_BUNDLES, name, error) : NULL;
    if (!installed)
        return false;
    const Program *program = installed->package ? installed->package->program : NULL;
    if (installed->package && !program)
        return error_set(error, ERROR_INPUT,
                         "'%s' is a bundle, not a program; run its nodes with `cordon run`", name);

    g_autoptr(Chain) chain = chain_enter(NULL, installed->name);
    admission->guest = guest_new(services, policy->project, &(Caller){chain, installed->name});
    admission->notices = g_ptr_array_new_with_free_func(g_free);
    admission->handout.digest = g_strdup(installed->digest);
    // This also refuses a tampered program, which is the only kind without a package.
    g_autoptr(Refusal) refusal = hand_over(admission, CAPABILITY_PROCESS);
    if (refusal)
        return error_set(error, ERROR_REFUSED, "%s", refusal->message);
    return program && make_plan(admission, program, environment, error);
}

Refusal *program_review(const Guest *guest, const Handout *handout) {
    const Policy *policy = guest_policy(guest);
    for (Capability capability = 0; capability < CAPABILITY_COUNT; capability++) {
        Refusal *refusal = capability_in(handout->capabilities, capability)
                               ? dispatch_check_use(policy, &guest->egress.caller, capability)
                               : NULL;
        if (refusal)
            return refusal;
    }
    if (g_str_equal(policy_bundle(policy, guest_name(guest))->digest, handout->digest))
        return NULL;
    return guest_refusal(guest, REFUSAL_DIGEST, NULL, 0, NULL,
                         "was replaced by another version while it ran");
}
