// Most syntax errors are habits from Python, C or Rust, so each known habit has its own help.
#include "grammar/advice.h"

#include "grammar/parser.h"
#include "ir/support/text.h"

#include <ctype.h>
#include <string.h>

// parser.y names these tokens first, and in this order.
bool is_name_token(int kind) { return kind >= TOKEN_NAME && kind <= TOKEN_STEP; }

static bool spells(const Parser *p, Token token, const char *word) {
  size_t length = (size_t)(token.span.end - token.span.start);
  return length == strlen(word) && memcmp(p->source->text + token.span.start, word, length) == 0;
}

static bool is_reserved_word(const Parser *p, Token token) {
  return token.kind > TOKEN_END && !is_name_token(token.kind) &&
         isalpha((unsigned char)p->source->text[token.span.start]);
}

bool lacks_semicolon(const Engine *engine, const Context *context) {
  int kind = context->token.kind;
  if (kind == TOKEN_BAD || !engine_accepts(engine, TOKEN_SEMICOLON)) return false;
  return kind == TOKEN_RBRACE || context->token.span.line > context->previous.span.line;
}

// Whether the previous token is followed by a `//` comment that looks like the rest of its
// statement.
static bool comment_hides_code(const Parser *p, const Context *context) {
  if (context->previous.kind == TOKEN_SEMICOLON) return false;
  const char *rest = p->source->text + context->previous.span.end;
  rest += strspn(rest, " \t");
  return starts_with(rest, "//") && memchr(rest, ';', strcspn(rest, "\n"));
}

static const char *expectation(Parser *p, const Engine *engine) {
  static const struct {
    int kind;
    const char *name;
  } candidates[] = {
      {TOKEN_KERNEL, "`kernel`"}, {TOKEN_SEMICOLON, "`;`"}, {TOKEN_RPAREN, "`)`"},
      {TOKEN_RBRACKET, "`]`"},    {TOKEN_LBRACE, "`{`"},    {TOKEN_COMMA, "`,`"},
      {TOKEN_COLON, "`:`"},       {TOKEN_ASSIGN, "`=`"},    {TOKEN_DOT_DOT, "`..`"},
      {TOKEN_IN, "`in`"},         {TOKEN_FOR, "`for`"},     {TOKEN_IF, "`if`"},
      {TOKEN_LPAREN, "`(`"},      {TOKEN_LBRACKET, "`[`"},  {TOKEN_LESS, "`<`"},
      {TOKEN_KEEP, "`keep`"},
  };
  if (engine_accepts(engine, TOKEN_LET)) return "a statement";
  if (engine_accepts(engine, TOKEN_IMPORT))
    return "`kernel`, `program`, `fn`, `const`, `import`, `extern` or `dce`";
  if (engine_accepts(engine, TOKEN_INTEGER)) return "an expression";
  if (engine_accepts(engine, TOKEN_NAME)) return "a name";
  bool after_expression = engine_accepts(engine, TOKEN_DOT);
  Text text = {.arena = p->arena};
  for (int n = 0; n < COUNT_OF(candidates); n++) {
    if (after_expression && candidates[n].kind == TOKEN_IF) break; // the rest only continue it
    if (engine_accepts(engine, candidates[n].kind))
      text_printf(&text, "%s%s", text.length ? " or " : "", candidates[n].name);
  }
  return text_string(&text);
}

// Words of other languages, as the token at fault or the one before it.
static const char *help_for_word(const Parser *p, Token token) {
  static const char *const words[][2] = {
      {"and", "write `&&`"},
      {"or", "write `||`"},
      {"not", "write `!`"},
      {"elif", "write `else if`"},
      {"def", "a function is `fn name(x) { ... }`, and a kernel is `kernel name { ... }`"},
      {"void", "a function is `fn name(x) { ... }`, and a kernel is `kernel name { ... }`"},
      {"lambda", "declare a function with `fn name(x) { ... }`"},
      {"from", "write `import module;`, and name its items `module.item`"},
      {"as", "a type converts when it is called: `f32(x)`; a module keeps its own name"},
      {"mut", "a variable is declared with `var`"},
      {"auto", "declare it with `let`, or with `var` if it changes"},
      {"assert", "write `assert(condition, \"text\");`"},
  };
  for (int n = 0; n < COUNT_OF(words); n++)
    if (spells(p, token, words[n][0])) return words[n][1];
  return NULL;
}

static const char *help_for_statement(const Parser *p, const Context *c) {
  int kind = c->token.kind;
  switch (c->first.kind) {
  case TOKEN_FOR:
  case TOKEN_UNROLL: return "a loop is `for i in 0..n { ... }`, or `for i in 0..n step 2 { ... }`";
  case TOKEN_IF:
  case TOKEN_ELSE:
  case TOKEN_WHILE:
    return kind == TOKEN_ASSIGN                             ? "to compare, write `==`"
           : c->opening && c->opening->kind != TOKEN_LBRACE ? NULL
                                                            : "the body always stands in `{ }`";
  case TOKEN_LET:
  case TOKEN_VAR:
    return kind == TOKEN_SEMICOLON && is_name_token(c->previous.kind) ? "give it a value: `= ...`"
                                                                      : NULL;
  case TOKEN_FN:
    return kind == TOKEN_COLON ? "a `fn` declares no types, and its body stands in `{ }`" : NULL;
  case TOKEN_KERNEL:
  case TOKEN_PROGRAM: return "it takes no parameter list: write `name { in x: f32[8]; ... }`";
  case TOKEN_IN:
  case TOKEN_OUT:
  case TOKEN_INOUT: return "an operand looks like `in x: f32[M, N] block[8, 128] at(i, j);`";
  case TOKEN_GRID: return "a grid looks like `grid i < cdiv(M, 8), seq k < K;`";
  case TOKEN_TUNE: return "a tune looks like `tune B in (128, 256);`";
  case TOKEN_PARAM: return "a param looks like `param eps: f32 = 1e-5;`";
  case TOKEN_CONST: return "a const looks like `const B = 128;`";
  case TOKEN_SIZE:
    return kind == TOKEN_ASSIGN ? "a size is given at the call; a fixed number is a `const`" : NULL;
  default: break;
  }
  if (kind == TOKEN_COLON) return "declare it with `let` or `var`";
  bool two_names = c->first.span.start == c->previous.span.start && is_name_token(kind);
  return two_names && !help_for_word(p, c->token)
             ? "declare it with `let`, or with `var` if it changes"
             : NULL;
}

static const char *help_for_tokens(const Parser *p, const Engine *engine, const Context *c) {
  int kind = c->token.kind, before = c->previous.kind;
  bool after_expression = engine_accepts(engine, TOKEN_DOT);
  if (kind == TOKEN_AT_SIGN && after_expression) return "a matrix product is `dot(a, b)`";
  if (kind == TOKEN_AT_SIGN && !c->opening)
    return "Peak has no decorators: write `kernel name { ... }`";
  if ((kind == TOKEN_LESS || kind == TOKEN_COMPARE) && after_expression)
    return "comparisons do not chain: write `a < b && b < c`";
  if (kind == TOKEN_IF && after_expression)
    return "to pick a value, write `where(condition, a, b)`";
  if (before == TOKEN_RPAREN && is_name_token(kind) && c->first.kind != TOKEN_FOR)
    return "a conversion is a call, as in `f32(x)`, and a product needs `*`";
  if (kind == TOKEN_STRING) return "a string may stand only in `assert` and `print`";
  if (kind == TOKEN_BLANK) return "`_` is not a name: it only drops a result or a block dimension";
  if (kind == TOKEN_ELSE) return "`else` must follow the `}` of an `if`";
  if (kind == TOKEN_PLUS && !after_expression) return "there is no unary `+`: leave it out";
  if (before == TOKEN_DOT && c->previous.span.start > 0 &&
      isdigit((unsigned char)p->source->text[c->previous.span.start - 1]))
    return "a float needs a digit after its point: write `1.0`";
  if (kind == TOKEN_COMMA && c->opening && c->opening->kind == TOKEN_LPAREN && after_expression)
    return "Peak has no tuples: list the dimensions themselves, as in `reshape(x, 8, 128)` or "
           "`zeros(f32[8, 128])`";
  if (kind == TOKEN_LBRACKET && engine_accepts(engine, TOKEN_INTEGER))
    return "Peak has no lists: write `concat(a, b, axis = 0)` or `zeros(f32[8, 128])`";
  if (kind == TOKEN_DOT_DOT && c->opening && c->opening->kind == TOKEN_LBRACKET)
    return "a range of positions is `a:b`, or `start +: count`";
  return NULL;
}

static const char *find_help(Parser *p, const Engine *engine, const Context *c) {
  if (comment_hides_code(p, c)) return "`//` starts a comment; `/` on integers already rounds down";
  bool opens_statement = engine_accepts(engine, TOKEN_CONST);
  Token word = opens_statement || is_reserved_word(p, c->token) ? c->token : c->previous;
  if (!opens_statement && is_reserved_word(p, c->token) && engine_accepts(engine, TOKEN_NAME))
    return arena_printf(p->arena, "`%s` is a reserved word, so it cannot be a name",
                        span_text(p->arena, p->source, word.span));
  const char *help = help_for_word(p, c->token);
  if (!help) help = help_for_word(p, word);
  if (!help && !opens_statement) help = help_for_word(p, c->first);
  if (!help) help = help_for_tokens(p, engine, c);
  if (help) return help;
  if (!opens_statement && c->first.span.start == c->previous.span.start &&
      is_reserved_word(p, c->first) &&
      (c->token.kind == TOKEN_ASSIGN || c->token.kind == TOKEN_UPDATE))
    return arena_printf(p->arena, "`%s` is a reserved word, so it cannot be a name",
                        span_text(p->arena, p->source, c->first.span));
  if (!opens_statement) return help_for_statement(p, c);
  if (c->opening) return NULL;
  return c->token.kind == TOKEN_RBRACE ? "this `}` closes nothing"
                                       : "declarations and statements stand inside a kernel";
}

// The empty place just after a token.
static Span after(Span span) {
  return (Span){span.line, span.column + span.end - span.start, span.end, span.end + 1};
}

static bool is_never_closed(const Engine *engine, const Context *c) {
  int kind = c->token.kind;
  bool starts_item = kind == TOKEN_KERNEL || kind == TOKEN_PROGRAM || kind == TOKEN_EXTERN;
  return c->opening && (kind == TOKEN_END || (starts_item && engine_accepts(engine, TOKEN_RBRACE)));
}

void report_unexpected(Parser *p, const Engine *engine, const Context *c) {
  Diagnostic *error;
  const char *help;
  if (c->token.kind == TOKEN_BAD) {
    Span span = c->token.span;
    if ((unsigned char)p->source->text[span.start] >= 0x80) span.end = span.start + 1;
    error = syntax_error(p, span, "%s", c->token.problem);
    help = c->token.help;
  } else if (is_never_closed(engine, c)) {
    char bracket = p->source->text[c->opening->span.start];
    error = syntax_error(p, c->opening->span, "this `%c` is never closed", bracket);
    help = bracket == '{' ? "add a `}`" : bracket == '(' ? "add a `)`" : "add a `]`";
  } else if (lacks_semicolon(engine, c)) {
    error = syntax_error(p, after(c->previous.span), "expected `;` at the end of the statement");
    help = comment_hides_code(p, c) ? find_help(p, engine, c) : "add a `;`";
  } else {
    bool ended = c->token.kind == TOKEN_END;
    const char *found =
        ended ? "the end of the file"
              : arena_printf(p->arena, "`%s`", span_text(p->arena, p->source, c->token.span));
    Span span = ended || comment_hides_code(p, c) ? after(c->previous.span) : c->token.span;
    error = syntax_error(p, span, "expected %s, found %s", expectation(p, engine), found);
    help = find_help(p, engine, c);
  }
  if (help) add_help(error, "%s", help);
}
