// Cuts source text into tokens. The kinds of token are those that parser.y names, and the two
// below.
#pragma once

#include "grammar/ast.h"

enum { TOKEN_END = 0, TOKEN_BAD = -1 };

typedef struct Token {
  int kind;
  Operator op; // operators of one precedence share a kind
  Span span;
  const char *problem, *help; // of a bad token; `help` may be NULL
} Token;

typedef struct Lexer {
  Arena *arena;
  const char *text;
  int length;
  Span here; // the empty span after the last token
} Lexer;

// A zero byte must follow the text somewhere, and `length` must not cut a token.
Lexer new_lexer(Arena *arena, const char *text, size_t length);
Token next_token(Lexer *lexer);
