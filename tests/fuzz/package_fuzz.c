// The input as a WASM module, a stored archive, a hub package, a program's manifest, and a bundle's
// manifest.
#include "base/embed.h"
#include "engine/bundle/hub.h"
#include "engine/bundle/manifest.h"
#include "engine/bundle/names.h"
#include "engine/bundle/review.h"
#include "engine/bundle/wasm.h"

EMBED_FILE(function, "tests/fuzz/pipeline.seeds/chain.json");

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void review_tree(GPtrArray *tree, const json_t *hub) {
    g_autoptr(GBytes) archive = tree_pack(tree);
    g_autofree char *digest = tree_digest(archive);
    g_autoptr(Package) package =
        tree_find(tree, MANIFEST_FILE) ? package_load(archive, digest, NULL) : NULL;
    if (package && hub)
        hub_describe(hub, package);
    for (Regime regime = REGIME_CORDON; package && regime <= REGIME_ZEBFLOW; regime++)
        json_decref(review_package(package, &(ReviewContext){.regime = regime}));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) input = g_bytes_new(data, size);
    wasm_obstacle(input);
    g_autoptr(GPtrArray) stored = tree_unpack(input, NULL);
    if (stored)
        review_tree(stored, NULL);
    g_autoptr(json_t) document = json_parse(data, size, "input", NULL);
    if (!document)
        return 0;

    g_autoptr(GHashTable) left_out = names_new();
    g_autoptr(GPtrArray) carried = hub_unpack(document, left_out, NULL);
    if (carried)
        review_tree(carried, document);
    g_autoptr(json_t) resolved = program_resolve(document, "/", NULL);
    if (resolved)
        program_free(program_new(resolved));

    g_autoptr(GPtrArray) tree = tree_new();
    tree_add(tree, MANIFEST_FILE, g_bytes_ref(input));
    tree_add(tree, "main.json", g_bytes_new_static(function, strlen(function)));
    review_tree(tree, NULL);
    return 0;
}
