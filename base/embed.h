// Compiles a file of the source tree into a program.
#pragma once

// Defines `name` as the file's text, ending in NUL. Write it at the start of a line, on one line,
// where the Makefile finds it.
#define EMBED_FILE(name, path)                                                  \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n" \
            ".popsection");                                                     \
    extern const char name[] __attribute__((visibility("hidden")))
