// Feeds tokens to the parser, limits how deep they nest, and after a fault finds the next statement
// so that one run reports every independent error.
#include "grammar/parse.h"

#include "grammar/advice.h"
#include "grammar/parser.h"
#include "grammar/placement.h"

#include <string.h>

typedef struct Opening {
  Token token;
  int depth; // outside it
} Opening;

typedef struct Reader {
  Parser parser;
  Engine *engine;
  Lexer lexer;
  Context seen; // the token at hand, and those before it
  Opening open[MAX_NESTING + 1];
  int open_count;
  int depth;       // open brackets, and the unary operators that wait for an operand
  bool recovering; // nothing has been accepted since the last fault
} Reader;

static bool is_opening(int kind) {
  return kind == TOKEN_LPAREN || kind == TOKEN_LBRACKET || kind == TOKEN_LBRACE;
}

static bool is_closing(int kind) {
  return kind == TOKEN_RPAREN || kind == TOKEN_RBRACKET || kind == TOKEN_RBRACE;
}

static bool ends_operand(int kind) {
  return is_name_token(kind) || kind == TOKEN_INTEGER || kind == TOKEN_FLOAT ||
         kind == TOKEN_RPAREN || kind == TOKEN_RBRACKET;
}

static int bracket_depth(const Reader *r) {
  return r->open_count ? r->open[r->open_count - 1].depth + 1 : 0;
}

static void track_nesting(Reader *r, Token token) {
  if (is_opening(token.kind))
    r->open[r->open_count++] = (Opening){token, r->depth++};
  else if (is_closing(token.kind))
    r->depth = r->open[--r->open_count].depth;
  else if (token.kind == TOKEN_PREFIX ||
           (token.kind == TOKEN_MINUS && !ends_operand(r->seen.previous.kind)))
    r->depth++;
  else if (!ends_operand(token.kind) && token.kind != TOKEN_DOT)
    r->depth = bracket_depth(r);
}

static void feed(Reader *r, Token token) {
  track_nesting(r, token);
  engine_feed(r->engine, token);
  int before = r->seen.previous.kind;
  if (before == TOKEN_END || before == TOKEN_SEMICOLON || before == TOKEN_LBRACE ||
      before == TOKEN_RBRACE)
    r->seen.first = token;
  r->seen.previous = token;
}

static void feed_missing(Reader *r, int kind) {
  feed(r, (Token){.kind = kind, .span = r->seen.previous.span});
}

static void advance(Reader *r) { r->seen.token = next_token(&r->lexer); }

static bool between_statements(const Reader *r) { return engine_accepts(r->engine, TOKEN_CONST); }

// Skips to the end of the statement at hand: past its `;` or its braces, or up to the `}` around
// it.
static void skip_statement(Reader *r) {
  for (int braces = 0; r->seen.token.kind != TOKEN_END;) {
    int kind = r->seen.token.kind;
    if (kind == TOKEN_RBRACE && braces == 0 && r->open_count > 0) return;
    braces += (kind == TOKEN_LBRACE) - (kind == TOKEN_RBRACE);
    advance(r);
    bool ended = kind == TOKEN_SEMICOLON || kind == TOKEN_RBRACE;
    if (ended && braces <= 0 && r->seen.token.kind != TOKEN_ELSE) return;
  }
}

static void abandon_statement(Reader *r) {
  while (!between_statements(r)) engine_drop(r->engine);
  while (r->open_count > 0 && r->open[r->open_count - 1].token.kind != TOKEN_LBRACE)
    r->open_count--;
  r->depth = bracket_depth(r);
  r->seen.previous.kind = TOKEN_SEMICOLON;
}

static bool starts_item(int kind) {
  return kind == TOKEN_KERNEL || kind == TOKEN_PROGRAM || kind == TOKEN_EXTERN || kind == TOKEN_DCE;
}

static void recover(Reader *r) {
  r->seen.opening = r->open_count ? &r->open[r->open_count - 1].token : NULL;
  if (!r->recovering) report_unexpected(&r->parser, r->engine, &r->seen);
  r->recovering = true;
  if (lacks_semicolon(r->engine, &r->seen)) {
    feed_missing(r, TOKEN_SEMICOLON);
    return;
  }
  bool lacks_brace = starts_item(r->seen.token.kind) && between_statements(r);
  abandon_statement(r);
  if (lacks_brace)
    feed_missing(r, TOKEN_RBRACE);
  else
    skip_statement(r);
}

static void read_tokens(Reader *r) {
  Diagnostics *diagnostics = r->parser.diagnostics;
  int errors_before = diagnostics->error_count;
  advance(r);
  while (diagnostics->error_count - errors_before < MAX_ERRORS) {
    Token token = r->seen.token;
    bool accepted = token.kind != TOKEN_BAD && engine_accepts(r->engine, token.kind);
    if (accepted)
      feed(r, token);
    else if (token.kind != TOKEN_END || diagnostics->error_count == errors_before)
      recover(r);
    if (token.kind == TOKEN_END) return;
    if (r->depth > MAX_NESTING) {
      add_help(report_error(diagnostics, CODE_LIMIT, span_loc(r->parser.source, token.span),
                            "brackets, braces and unary operators nest more than %d deep",
                            MAX_NESTING),
               "name the inner parts with `let` or `fn`");
      return;
    }
    if (!accepted) continue;
    r->recovering &= r->open_count == 0 && !starts_item(token.kind);
    advance(r);
  }
}

bool parse_source(Arena *arena, Diagnostics *diagnostics, const Source *source, StmtList *items) {
  int errors_before = diagnostics->error_count;
  Reader *r = NEW(arena, Reader);
  r->parser = (Parser){
      .arena = arena, .diagnostics = diagnostics, .source = source, .names = {.arena = arena}};
  r->lexer = new_lexer(arena, source->text, source->length);
  r->engine = new_engine(&r->parser);
  read_tokens(r);
  free_engine(r->engine);
  *items = r->parser.items;
  if (diagnostics->error_count == errors_before) check_placement(&r->parser);
  return diagnostics->error_count == errors_before;
}

const Expr *parse_number(Arena *arena, const char *text, bool *negative) {
  Source source = {.text = text, .length = strlen(text)};
  Lexer lexer = new_lexer(arena, text, source.length);
  Token token = next_token(&lexer);
  *negative = token.kind == TOKEN_MINUS;
  if (*negative || token.kind == TOKEN_PLUS) token = next_token(&lexer);
  if (token.kind != TOKEN_INTEGER && token.kind != TOKEN_FLOAT) return NULL;
  if (next_token(&lexer).kind != TOKEN_END) return NULL;
  return ast_leaf(&(Parser){.arena = arena, .source = &source}, token);
}
