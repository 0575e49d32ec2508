// The tokens of Peak, for re2c. Text that is no token, but that people write in other languages or
// paste from web pages, becomes a bad token that says what to write instead.
#include "grammar/lexer.h"

#include "grammar/parser.h"

Lexer new_lexer(Arena *arena, const char *text, size_t length) {
  return (Lexer){
      .arena = arena, .text = text, .length = (int)length, .here = {.line = 1, .column = 1}};
}

static Token word(int kind) { return (Token){.kind = kind}; }
static Token sign(int kind, Operator op) { return (Token){.kind = kind, .op = op}; }
static Token bad(const char *problem, const char *help) {
  return (Token){.kind = TOKEN_BAD, .problem = problem, .help = help};
}

enum { TOKEN_SKIPPED = -2 };

// Reads the token or the white space at `*cursor`, and moves that past it.
static Token scan(const unsigned char **cursor, const unsigned char *limit) {
  const unsigned char *marker;
  /*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = "(*cursor)";
    re2c:define:YYMARKER = marker;
    re2c:define:YYLIMIT = limit;
    re2c:yyfill:enable = 0;
    re2c:eof = 0;

    digits = [0-9]+ ("_" [0-9]+)*;
    hex = '0x' [0-9a-fA-F]+ ("_" [0-9a-fA-F]+)*;
    exponent = [eE] [+-]? digits;
    integer = (digits | hex) ("KiB" | "MiB" | "GiB")?;
    float = digits "." digits exponent? | digits exponent;
    letter = [a-zA-Z_];
    tail = [\x80-\xbf];
    wide = [\xc2-\xdf] tail | [\xe0-\xef] tail{2} | [\xf0-\xf4] tail{3};
    in_comment = ([^*] | "*"+ [^*/])*;

    $ { return word(TOKEN_END); }
    ([ \t\n\f] | "\xc2\xa0")+ | "//" [^\n]* | "/*" in_comment "*"+ "/" { return word(TOKEN_SKIPPED); }

    "budget" { return word(TOKEN_BUDGET); }
    "const" { return word(TOKEN_CONST); }
    "cost" { return word(TOKEN_COST); }
    "dce" { return word(TOKEN_DCE); }
    "else" { return word(TOKEN_ELSE); }
    "extern" { return word(TOKEN_EXTERN); }
    "fn" { return word(TOKEN_FN); }
    "for" { return word(TOKEN_FOR); }
    "grid" { return word(TOKEN_GRID); }
    "if" { return word(TOKEN_IF); }
    "import" { return word(TOKEN_IMPORT); }
    "in" { return word(TOKEN_IN); }
    "inout" { return word(TOKEN_INOUT); }
    "kernel" { return word(TOKEN_KERNEL); }
    "let" { return word(TOKEN_LET); }
    "mesh" { return word(TOKEN_MESH); }
    "out" { return word(TOKEN_OUT); }
    "param" { return word(TOKEN_PARAM); }
    "pipeline" { return word(TOKEN_PIPELINE); }
    "program" { return word(TOKEN_PROGRAM); }
    "require" { return word(TOKEN_REQUIRE); }
    "return" { return word(TOKEN_RETURN); }
    "scratch" { return word(TOKEN_SCRATCH); }
    "size" { return word(TOKEN_SIZE); }
    "tune" { return word(TOKEN_TUNE); }
    "type" { return word(TOKEN_TYPE); }
    "unroll" { return word(TOKEN_UNROLL); }
    "var" { return word(TOKEN_VAR); }
    "view" { return word(TOKEN_VIEW); }
    "while" { return word(TOKEN_WHILE); }
    "workspace" { return word(TOKEN_WORKSPACE); }

    // The parser takes these as names wherever it has no use for the keyword.
    "at" { return word(TOKEN_AT); }
    "block" { return word(TOKEN_BLOCK); }
    "buffers" { return word(TOKEN_BUFFERS); }
    "core" { return word(TOKEN_CORE); }
    "keep" { return word(TOKEN_KEEP); }
    "offset" { return word(TOKEN_OFFSET); }
    "pad" { return word(TOKEN_PAD); }
    "query" { return word(TOKEN_QUERY); }
    "seq" { return word(TOKEN_SEQ); }
    "step" { return word(TOKEN_STEP); }

    "_" { return word(TOKEN_BLANK); }
    letter (letter | [0-9])* { return word(TOKEN_NAME); }
    integer { return word(TOKEN_INTEGER); }
    float { return word(TOKEN_FLOAT); }
    ["] ([^"\\\n\x00] | "\\" ["\\n])* ["] { return word(TOKEN_STRING); }

    "(" { return word(TOKEN_LPAREN); }
    ")" { return word(TOKEN_RPAREN); }
    "[" { return word(TOKEN_LBRACKET); }
    "]" { return word(TOKEN_RBRACKET); }
    "{" { return word(TOKEN_LBRACE); }
    "}" { return word(TOKEN_RBRACE); }
    "," { return word(TOKEN_COMMA); }
    ";" { return word(TOKEN_SEMICOLON); }
    ":" { return word(TOKEN_COLON); }
    "+:" { return word(TOKEN_PLUS_COLON); }
    "." { return word(TOKEN_DOT); }
    ".." { return word(TOKEN_DOT_DOT); }
    "@" { return word(TOKEN_AT_SIGN); }
    "=" { return word(TOKEN_ASSIGN); }

    "!" { return sign(TOKEN_PREFIX, OPERATOR_NOT); }
    "~" { return sign(TOKEN_PREFIX, OPERATOR_COMPLEMENT); }
    "*" { return sign(TOKEN_PRODUCT, OPERATOR_MULTIPLY); }
    "/" { return sign(TOKEN_PRODUCT, OPERATOR_DIVIDE); }
    "%" { return sign(TOKEN_PRODUCT, OPERATOR_MODULO); }
    "+" { return sign(TOKEN_PLUS, OPERATOR_ADD); }
    "-" { return sign(TOKEN_MINUS, OPERATOR_SUBTRACT); }
    "<<" { return sign(TOKEN_SHIFT, OPERATOR_SHIFT_LEFT); }
    ">>" { return sign(TOKEN_SHIFT, OPERATOR_SHIFT_RIGHT); }
    "&" { return sign(TOKEN_BIT_AND, OPERATOR_BIT_AND); }
    "^" { return sign(TOKEN_BIT_XOR, OPERATOR_BIT_XOR); }
    "|" { return sign(TOKEN_BIT_OR, OPERATOR_BIT_OR); }
    "<" { return sign(TOKEN_LESS, OPERATOR_LESS); }
    "<=" { return sign(TOKEN_COMPARE, OPERATOR_LESS_EQUAL); }
    ">" { return sign(TOKEN_COMPARE, OPERATOR_GREATER); }
    ">=" { return sign(TOKEN_COMPARE, OPERATOR_GREATER_EQUAL); }
    "==" { return sign(TOKEN_COMPARE, OPERATOR_EQUAL); }
    "!=" { return sign(TOKEN_COMPARE, OPERATOR_NOT_EQUAL); }
    "&&" { return sign(TOKEN_AND, OPERATOR_AND); }
    "||" { return sign(TOKEN_OR, OPERATOR_OR); }

    "+=" { return sign(TOKEN_UPDATE, OPERATOR_ADD); }
    "-=" { return sign(TOKEN_UPDATE, OPERATOR_SUBTRACT); }
    "*=" { return sign(TOKEN_UPDATE, OPERATOR_MULTIPLY); }
    "/=" { return sign(TOKEN_UPDATE, OPERATOR_DIVIDE); }
    "%=" { return sign(TOKEN_UPDATE, OPERATOR_MODULO); }
    "&=" { return sign(TOKEN_UPDATE, OPERATOR_BIT_AND); }
    "|=" { return sign(TOKEN_UPDATE, OPERATOR_BIT_OR); }
    "^=" { return sign(TOKEN_UPDATE, OPERATOR_BIT_XOR); }
    "<<=" { return sign(TOKEN_UPDATE, OPERATOR_SHIFT_LEFT); }
    ">>=" { return sign(TOKEN_UPDATE, OPERATOR_SHIFT_RIGHT); }

    "/*" in_comment "*"* { return bad("this comment is never closed", "end it with `*/`"); }
    ["] ([^"\\\n] | "\\" [^\n])* ["] {
      return bad("this string holds an escape or a byte that Peak does not know",
                 "the escapes are `\\\"`, `\\\\` and `\\n`");
    }
    ["] [^"\n]* { return bad("this string is never closed", "end it with `\"` on the same line"); }
    "'" [^'\n]* "'" { return bad("strings take double quotes", "write `\"text\"`"); }
    (float | digits "."?) [fF] ("16" | "32" | "64")? {
      return bad("a float literal takes no suffix",
                 "write `1.0`, which adapts to its partner's type, or convert it: `f32(1.0)`");
    }
    (integer | float) letter (letter | [0-9])* {
      return bad("this is not a number that Peak knows",
                 "numbers look like `12`, `1_000`, `0xff`, `16KiB`, `1.5` and `1e-5`; "
                 "a conversion gives one a type: `u32(12)`");
    }
    "." digits { return bad("a float needs a digit before its point", "write `0.5`, not `.5`"); }
    "**" { return bad("there is no `**` operator", "write `pow(x, y)`, or `x * x` for a square"); }
    "++" { return bad("there is no `++` operator", "write `n += 1;`"); }
    "->" { return bad("there is no `->`", "a `fn` declares no types: write `fn f(x) { ... }`"); }
    "?" { return bad("there is no `?:` operator", "write `where(condition, a, b)`"); }
    "..." { return bad("there is no `...`", "a name alone is the whole block: write `x`, not `x[...]`"); }
    "..=" { return bad("there is no `..=`", "a range leaves out its end: write `a..b + 1`"); }
    "#" [^\n]* { return bad("`#` does not start a comment", "comments are `// ...` and `/* ... */`"); }

    "\xe2\x80" [\x98\x99\x9c\x9d] { return bad("this is a curly quote", "write the plain `\"`"); }
    "\xe2\x80" [\x90-\x95] | "\xe2\x88\x92" { return bad("this dash is not a minus sign", "write the plain `-`"); }
    "\xc3\x97" | "\xc2\xb7" { return bad("this is not the multiplication sign", "write `*`"); }
    "\xe2\x89" [\xa0\xa4\xa5] { return bad("this is not a comparison", "write `!=`, `<=` or `>=`"); }
    "\xe2\x80" [\x80-\x8f\xa8-\xaf] | "\xef\xbb\xbf" | "\xe3\x80\x80" {
      return bad("there is an invisible character here", "delete it, or replace it with a space");
    }
    wide { return bad("this character is not ASCII", "names are ASCII letters, digits and `_`"); }
    "\x00" { return bad("there is a zero byte here", "save the file as UTF-8"); }
    [\x80-\xff] { return bad("this byte is not UTF-8", "save the file as UTF-8"); }
    * { return bad("this character has no meaning in Peak", NULL); }
  */
}

// Moves the lexer's place up to byte `end`, counting lines and characters.
static void advance(Lexer *lexer, int end) {
  Span *here = &lexer->here;
  for (int at = here->start; at < end; at++) {
    unsigned char byte = (unsigned char)lexer->text[at];
    here->line += byte == '\n';
    here->column = byte == '\n' ? 1 : here->column + ((byte & 0xc0) != 0x80);
  }
  here->start = here->end = end;
}

Token next_token(Lexer *lexer) {
  const unsigned char *text = (const unsigned char *)lexer->text;
  Token token = word(TOKEN_SKIPPED);
  while (token.kind == TOKEN_SKIPPED) {
    const unsigned char *cursor = text + lexer->here.start;
    token = lexer->here.start < lexer->length ? scan(&cursor, text + lexer->length) : word(TOKEN_END);
    token.span = lexer->here;
    token.span.end = (int)(cursor - text);
    advance(lexer, token.span.end);
  }
  return token;
}
