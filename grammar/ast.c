// Places and names of the parts of the syntax tree, as messages show them.
#include "grammar/ast.h"

#include "grammar/lexer.h"
#include "ir/support/text.h"

enum { LONGEST_QUOTE = 100 };

Span join_spans(Span first, Span last) {
  first.end = last.end;
  return first;
}

Loc span_loc(const Source *source, Span span) {
  return (Loc){
      .source = source, .line = span.line, .column = span.column, .width = span.end - span.start};
}

const char *span_text(Arena *arena, const Source *source, Span span) {
  Text text = {.arena = arena};
  Lexer lexer = new_lexer(arena, source->text + span.start, (size_t)(span.end - span.start));
  int end = 0;
  for (Token token = next_token(&lexer); token.kind != TOKEN_END; token = next_token(&lexer)) {
    if (token.span.end > LONGEST_QUOTE) {
      text_put(&text, "...");
      break;
    }
    if (token.span.start > end) text_put(&text, " ");
    end = token.span.end;
    text_append(&text, lexer.text + token.span.start, (size_t)(end - token.span.start));
  }
  return text_string(&text);
}

const char *operator_text(Operator op) {
  static const char *const texts[] = {"",   "+",  "-", "*",  "/", "%",  "<<", ">>", "&", "^", "|",
                                      "==", "!=", "<", "<=", ">", ">=", "&&", "||", "-", "!", "~"};
  return texts[op];
}

const char *statement_name(StmtKind kind) {
  static const char *const names[] = {
      [STMT_IMPORT] = "`import`",
      [STMT_KERNEL] = "`kernel`",
      [STMT_EXTERN] = "`extern kernel`",
      [STMT_PROGRAM] = "`program`",
      [STMT_DERIVED_KERNEL] = "`kernel`",
      [STMT_DERIVED_PROGRAM] = "`program`",
      [STMT_DCE] = "`dce`",
      [STMT_SIZE] = "`size`",
      [STMT_TUNE] = "`tune`",
      [STMT_TYPE] = "`type`",
      [STMT_PARAM] = "`param`",
      [STMT_REQUIRE] = "`require`",
      [STMT_GRID] = "`grid`",
      [STMT_MESH] = "`mesh`",
      [STMT_IN] = "`in`",
      [STMT_OUT] = "`out`",
      [STMT_INOUT] = "`inout`",
      [STMT_COST] = "`cost`",
      [STMT_BUDGET] = "`budget`",
      [STMT_WORKSPACE] = "`workspace`",
      [STMT_CONST] = "`const`",
      [STMT_LET] = "`let`",
      [STMT_SCRATCH] = "`scratch`",
      [STMT_VAR] = "`var`",
      [STMT_VIEW] = "`view`",
      [STMT_FN] = "`fn`",
      [STMT_ASSIGN] = "an assignment",
      [STMT_CALL] = "a call",
      [STMT_RETURN] = "`return`",
      [STMT_IF] = "`if`",
      [STMT_WHILE] = "`while`",
      [STMT_FOR] = "`for`",
      [STMT_UNROLL] = "`unroll for`",
      [STMT_PIPELINE] = "`pipeline`",
      [STMT_BLOCK] = "a `{ }` block",
  };
  return names[kind];
}
