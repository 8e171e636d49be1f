// The engine's settings, listed once for cordond, which reads them, and cordon, which offers them.
#pragma once

// Each row is: name, type, member of the engine's Config, placeholder (NULL for a switch), help.
#define ENGINE_SETTINGS(ROW)                                                             \
    ROW("allow-private-net", SWITCH, allow_private_net, NULL,                            \
        "let rules of one address and port reach private networks")                      \
    ROW("resolve", LIST, resolve, "HOST=ADDR:PORT",                                      \
        "connect to ADDR:PORT for HOST; may be repeated")                                \
    ROW("ca-file", PATH, ca_file, "FILE", "trust these certificates for outbound TLS")   \
    ROW("platform-patch", PATH, platform_patch, "FILE",                                  \
        "a sandbox patch beneath every project's own")                                   \
    ROW("zebflow", PATH, zebflow, "DATA_DIR", "also show a Zebflow instance, read-only") \
    ROW("listen", TEXT, listen, "HOST:PORT", "also serve paired consoles, over TLS 1.3") \
    ROW("keep-refusals", COUNT, keep_refusals, "COUNT",                                  \
        "prune the oldest refusals beyond this many")
