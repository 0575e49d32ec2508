// The grammar takes any statement in any body. This pass finds where each header ends, and refuses
// what the kind of body at hand cannot hold, whether or not that code is ever elaborated.
#include "grammar/placement.h"

typedef enum Body { BODY_KERNEL, BODY_PIPELINE, BODY_PROGRAM, BODY_EXTERN, BODY_FN } Body;

typedef struct Position {
  Body body;
  bool may_return; // directly in a `fn` or in a branch inside one
} Position;

static const char *const body_names[] = {"a kernel", "a pipeline", "a program", "an extern kernel",
                                         "a `fn`"};

static bool is_header_only(StmtKind kind) { return kind >= STMT_SIZE && kind <= STMT_WORKSPACE; }
static bool is_declaration(StmtKind kind) { return kind >= STMT_SIZE && kind <= STMT_SCRATCH; }

static bool body_holds(Body body, const Stmt *stmt) {
  switch (stmt->kind) {
  case STMT_WORKSPACE: return body == BODY_EXTERN;
  case STMT_GRID: return body == BODY_KERNEL;
  case STMT_SCRATCH:
  case STMT_VIEW:
  case STMT_WHILE:
  case STMT_PIPELINE:
  case STMT_FN: return body != BODY_PROGRAM && body != BODY_EXTERN;
  default:
    if (body == BODY_PIPELINE && is_header_only(stmt->kind)) return is_operand_declaration(stmt);
    return body != BODY_EXTERN || is_declaration(stmt->kind);
  }
}

static void refuse_clause(Parser *p, const Clause *clause, const char *reason, const char *help) {
  if (clause) add_help(syntax_error(p, clause->span, "%s", reason), "%s", help);
}

static void check_window(Parser *p, const Stmt *stmt) {
  Clause *const *of = stmt->clauses->of;
  if (of[CLAUSE_AT] && of[CLAUSE_OFFSET])
    refuse_clause(p, of[CLAUSE_OFFSET], "a block has `at` or `offset`, not both",
                  "`at` counts in blocks, and `offset` in elements");
  else if (stmt->kind != STMT_IN)
    refuse_clause(p, of[CLAUSE_OFFSET], "only an `in` operand may have `offset`",
                  "use `at`, which counts in blocks, so that written blocks never overlap");
  if (stmt->kind == STMT_OUT)
    refuse_clause(p, of[CLAUSE_PAD], "an `out` operand takes no `pad`",
                  "its overhang is dropped, so remove the `pad`");
  const Clause *map = of[CLAUSE_AT] ? of[CLAUSE_AT] : of[CLAUSE_OFFSET];
  if (!map)
    refuse_clause(p, of[CLAUSE_BLOCK], "this block does not say where it lies",
                  "add an index map, as in `block[8, 128] at(i, j)`");
  if (!of[CLAUSE_BLOCK])
    refuse_clause(p, map, "an index map needs a `block`", "write `block[8, 128] at(i, j)`");
}

static void check_memory(Parser *p, const Stmt *stmt, Body body) {
  const Declarator *name = stmt->names.items;
  bool is_scratch = stmt->kind == STMT_SCRATCH, is_piped = !is_scratch && body == BODY_PIPELINE;
  if (is_piped && name->type)
    add_help(syntax_error(p, name->type->span, "an operand of a pipeline names a view, not a type"),
             "write `%s = VIEW block[...] at(...)`", name->name);
  if (!is_piped && name->value)
    add_help(syntax_error(p, name->value->span, "`%s` needs a type here, not a value", name->name),
             "write `%s: f32[8, 128]`", name->name);
  if (is_scratch) {
    for (int kind = 0; kind < CLAUSE_SPACE; kind++)
      refuse_clause(p, stmt->clauses->of[kind], "scratch has only a type and a space",
                    "remove this clause");
    if (stmt->value) syntax_error(p, stmt->value->span, "only an operand may have `if`");
  } else if (body == BODY_KERNEL || body == BODY_PIPELINE) {
    check_window(p, stmt);
  } else {
    const Clause *first = NULL;
    for (int kind = 0; kind < CLAUSE_COUNT && !first; kind++) first = stmt->clauses->of[kind];
    refuse_clause(p, first, "only a kernel's operands have blocks and spaces",
                  "give just the type; a call pins an array with `f(x @vmem)`");
  }
}

static void check_markers(Parser *p, const Stmt *stmt) {
  VEC_EACH (axis, stmt->names) {
    if (stmt->kind == STMT_GRID && axis->marker == MARKER_CORE)
      add_help(syntax_error(p, axis->span, "an axis of a grid cannot be marked `core`"),
               "parallel axes are spread over the cores already");
    if (stmt->kind == STMT_MESH && axis->marker == MARKER_SEQ)
      syntax_error(p, axis->span, "an axis of a mesh cannot be marked `seq`");
  }
}

static bool check_list(Parser *p, StmtList list, int header_length, Position position);
static void check_with_header(Parser *p, Stmt *owner, Body body);

// Gives whether a `return` stands inside.
static bool check_inside(Parser *p, Stmt *stmt, Body body) {
  bool returns = false;
  if (stmt->kind == STMT_FN) {
    check_list(p, stmt->body, 0, (Position){BODY_FN, true});
  } else if (stmt->kind == STMT_PIPELINE) {
    check_with_header(p, stmt, BODY_PIPELINE);
  } else if (stmt->kind == STMT_IF) {
    VEC_EACH (branch, stmt->branches)
      returns |= check_list(p, branch->body, 0, (Position){body, body == BODY_FN});
  } else {
    returns = check_list(p, stmt->body, 0, (Position){body, false});
  }
  stmt->returns = returns;
  return returns || stmt->kind == STMT_RETURN;
}

static void refuse_return(Parser *p, const Stmt *stmt, Body body) {
  if (body == BODY_FN)
    add_help(syntax_error(p, stmt->span, "`return` must end the `fn`, or a branch of an `if`"),
             "keep the result in a `var`, and return that at the end");
  else
    add_help(syntax_error(p, stmt->span, "`return` stands only in a `fn`"),
             "give a result by assigning to an `out`; to leave early, put the rest under an `if`");
}

static void refuse_declaration(Parser *p, const Stmt *stmt) {
  add_help(syntax_error(p, stmt->span, "%s belongs in the header, before the first statement",
                        statement_name(stmt->kind)),
           "move it up; among its declarations a header holds only `let`, `const` and `scratch`");
}

static bool check_list(Parser *p, StmtList list, int header_length, Position position) {
  bool returns = false, misplaced = false;
  for (int n = 0; n < list.count; n++) {
    Stmt *stmt = list.items[n];
    if (!body_holds(position.body, stmt)) {
      syntax_error(p, stmt->span, "%s cannot stand in %s", statement_name(stmt->kind),
                   body_names[position.body]);
      continue;
    }
    if (n >= header_length && is_header_only(stmt->kind)) {
      if (!misplaced) refuse_declaration(p, stmt);
      misplaced = true;
      continue;
    }
    if (stmt->kind == STMT_RETURN && (!position.may_return || n + 1 < list.count))
      refuse_return(p, stmt, position.body);
    if (is_operand_declaration(stmt) || stmt->kind == STMT_SCRATCH)
      check_memory(p, stmt, position.body);
    check_markers(p, stmt);
    returns |= check_inside(p, stmt, position.body);
  }
  return returns;
}

static void check_with_header(Parser *p, Stmt *owner, Body body) {
  StmtList list = owner->body;
  int length = 0;
  for (int n = 0; n < list.count && is_declaration(list.items[n]->kind); n++) {
    StmtKind kind = list.items[n]->kind;
    if (is_header_only(kind) || (n == length && kind != STMT_LET)) length = n + 1;
  }
  owner->header_length = body == BODY_EXTERN ? list.count : length;
  check_list(p, list, owner->header_length, (Position){body, false});
}

void check_placement(Parser *p) {
  VEC_EACH (item, p->items) {
    switch ((*item)->kind) {
    case STMT_KERNEL: check_with_header(p, *item, BODY_KERNEL); break;
    case STMT_EXTERN: check_with_header(p, *item, BODY_EXTERN); break;
    case STMT_PROGRAM: check_with_header(p, *item, BODY_PROGRAM); break;
    case STMT_DCE: check_list(p, (*item)->body, 0, (Position){BODY_PROGRAM, false}); break;
    default: check_inside(p, *item, BODY_FN);
    }
  }
}
