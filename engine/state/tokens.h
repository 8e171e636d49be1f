// Previews that wait to be applied, each under a token that cannot be guessed.
#pragma once

#include "engine/policy/preview.h"

typedef struct Tokens Tokens;

Tokens *tokens_new(void);
void tokens_free(Tokens *tokens);

// The oldest preview is forgotten once too many wait. The caller frees the token.
char *tokens_issue(Tokens *tokens, const Preview *preview, const char *actor);
// NULL if the token is unknown, forgotten or another actor's.
const Preview *tokens_find(const Tokens *tokens, const char *token, const char *actor);
// Forgets the project's previews, which a new revision has made stale.
void tokens_forget(Tokens *tokens, const char *project);

// What even a forgotten token says of itself. The project is borrowed; NULL if it is no token.
const char *token_origin(const char *token, int64_t *revision);
