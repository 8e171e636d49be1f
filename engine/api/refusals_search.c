#include "engine/api/refusals_search.h"

#include "engine/policy/remedy.h"
#include "engine/state/state.h"

bool search_init(Search *search, Request *request) {
    const Engine *engine = request_engine(request);
    const char *filter = request_param(request, "filter");
    *search = (Search){.request = request,
                       .store = engine->store,
                       .project = g_strdup(request_project(request)),
                       .filter_text = g_strstrip(g_strdup(filter ? filter : ""))};
    const Policy *policy = state_policy(engine->state, search->project, &search->error);
    if (!policy)
        return false;
    if (request_flag(request, "explain"))
        search->policy = policy_ref(policy);
    search->filter = filter_parse(filter, clock_wall_ms(), &search->error);
    return search->filter;
}

void search_clear(Search *search) {
    g_clear_pointer(&search->policy, policy_unref);
    g_clear_pointer(&search->error, error_free);
    filter_free(search->filter);
    g_free(search->filter_text);
    g_free(search->project);
}

Scan *search_scan(Search *search, int64_t after, bool trends) {
    return scan_open(
        search->store,
        &(ScanRequest){search->project, search->filter, after, trends, &search->abandoned},
        &search->error);
}

void search_append_row(const Search *search, GString *out, Match *match) {
    const Refusal *refusal = match_refusal(match);
    g_string_append_c(out, '{');
    body_append_members(out, refusal);
    if (!search->policy) {
        g_string_append_c(out, '}');
        return;
    }
    g_autoptr(json_t) remedy = json_object();
    remedy_explain(search->policy, refusal, remedy);
    size_t brace = out->len;
    json_append(out, remedy);
    out->str[brace] = ','; // its members continue the row's object
}
