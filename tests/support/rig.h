// An engine wired to a loopback origin, for tests that run bundles. In JSON, ` stands for ".
//
// api.test and other.test lead to the origin. The project `default` may reach its address, and has
// the credential `key` of kind `api`, whose secret field `token` belongs to api.test.
#pragma once

#include "tests/support/bundle.h"
#include "tests/support/origin.h"

// It changes under percent-encoding and under JSON escaping.
#define RIG_SECRET "Tok3n/w+th \\odd&chars"
#define RIG_SECRET_START "Tok3n"

typedef struct {
    TestEngine *engine;
    Origin *origin;
} Rig;

// A cmocka fixture whose state is a Rig.
int rig_setup(void **state);
int rig_teardown(void **state);
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)
void rig_restart(Rig *rig);

// Installs the bundle, and grants it the origin's address.
void rig_install(Rig *rig, const BundleSketch *sketch);
void rig_admit(Rig *rig, const char *bundle);
// `op` is grant, deny or revoke.
void rig_rule(Rig *rig, const char *op, const char *bundle, const char *kind, const char *value);
// Sets a sandbox key, or unsets it where `value` is NULL.
void rig_patch(Rig *rig, const char *key, const char *value);
// Stores a pipeline of the project's; `nodes` are as for pipeline_make().
void rig_add_pipeline(Rig *rig, const char *name, const char *nodes);

// Each returns the reply to POST /v1/run, which the engine owns.
// The node of a sketched bundle, with the members of its config.
const json_t *rig_run(Rig *rig, const char *bundle, const char *config);
// A node of any kind, with the members of its config and its whole input.
const json_t *rig_node(Rig *rig, const char *kind, const char *config, const char *input);
// A pipeline of the project's own. `nodes` are the members of an array, each {id, kind, config};
// `edges` is a list such as "a>b b:error>c".
const json_t *rig_graph(Rig *rig, const char *nodes, const char *edges, const char *input);

// The project's newest refusal, which the engine owns.
const json_t *rig_last_refusal(Rig *rig);
// The run's error message; "" where it has none.
const char *rig_message(const json_t *reply);
// The folder of the project's files, as a new string.
char *rig_files(const Rig *rig);

#define assert_ended_by(reply, code) \
    assert_json(reply, "{`pin`:`error`,`error`:{`code`:`" code "`}}")
#define assert_refused(reply, code) \
    assert_json(reply, "{`pin`:`error`,`refused`:true,`error`:{`code`:`" code "`}}")
#define assert_ran(reply) assert_json(reply, "{`pin`:`out`,`refused`:false,`error`:null}")
