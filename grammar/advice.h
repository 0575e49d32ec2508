// Words a syntax error: what was expected, and what the author probably meant.
#pragma once

#include "grammar/engine.h"

// Where the parser stands.
typedef struct Context {
  Token token;          // the one that it cannot take
  Token previous;       // the last that it took
  Token first;          // the start of the statement that `previous` belongs to
  const Token *opening; // the innermost open bracket, or NULL
} Context;

// A name, or a keyword that serves as one in most places.
bool is_name_token(int kind);
// Whether a `;` after the previous token is all that is wrong.
bool lacks_semicolon(const Engine *engine, const Context *context);
void report_unexpected(Parser *p, const Engine *engine, const Context *context);
