// The list of peers, while changes to it are on their way to the disk.
#include "engine/peers/peers.h"
#include "tests/support/store.h"

static void ignore_change(G_GNUC_UNUSED void *data) {
}

static void expect_recorded(const Error *error, G_GNUC_UNUSED void *data) {
    assert_null(error);
}

static void approve(Peers *peers, Role role) {
    assert_true(peers_ask(peers, "key", "laptop", "CODE", NULL));
    peers_approve(peers, peers_pending(peers, "key"), role, "me", expect_recorded, NULL);
}

static void an_approval_on_its_way_does_not_undo_a_later_revocation(void **state) {
    TestStore *test = *state;
    Peers *peers = peers_open(test->store, ignore_change, NULL, NULL);
    approve(peers, ROLE_VIEWER);
    assert_null(peers_approved(peers, "key"));
    test_store_settle(test);

    approve(peers, ROLE_OPERATOR);
    peers_revoke(peers, peers_approved(peers, "key"), "me", expect_recorded, NULL);
    test_store_settle(test);
    assert_null(peers_approved(peers, "key"));

    approve(peers, ROLE_RUNNER);
    test_store_settle(test);
    assert_int_equal(peers_approved(peers, "key")->role, ROLE_RUNNER);
    peers_close(peers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(an_approval_on_its_way_does_not_undo_a_later_revocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
