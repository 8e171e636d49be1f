// A DNS query, read only to learn its name and to say that there is none such.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *name; // the caller frees it; NULL if the packet is no query
    uint16_t type;
    size_t reply_size;
} Question;

// Turns the start of `packet` into the NXDOMAIN reply.
Question question_deny(unsigned char *packet, size_t size);
