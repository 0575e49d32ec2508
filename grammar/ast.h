// The syntax tree. Types are expressions, and top-level items and declarations are statements, so
// there are two kinds of node. Flat chains of operators and of `else if` are lists, not trees.
#pragma once

#include "ir/support/source.h"
#include "ir/support/vec.h"

enum { MAX_NESTING = 256 };

typedef struct Span {
  int line, column; // of its first character
  int start, end;   // bytes of the source text
} Span;

typedef enum Operator {
  OPERATOR_NONE,
  OPERATOR_ADD,
  OPERATOR_SUBTRACT,
  OPERATOR_MULTIPLY,
  OPERATOR_DIVIDE,
  OPERATOR_MODULO,
  OPERATOR_SHIFT_LEFT,
  OPERATOR_SHIFT_RIGHT,
  OPERATOR_BIT_AND,
  OPERATOR_BIT_XOR,
  OPERATOR_BIT_OR,
  OPERATOR_EQUAL,
  OPERATOR_NOT_EQUAL,
  OPERATOR_LESS,
  OPERATOR_LESS_EQUAL,
  OPERATOR_GREATER,
  OPERATOR_GREATER_EQUAL,
  OPERATOR_AND,
  OPERATOR_OR,
  OPERATOR_NEGATE,
  OPERATOR_NOT,
  OPERATOR_COMPLEMENT,
} Operator;

typedef struct Expr Expr;
typedef struct Stmt Stmt;
typedef VEC(Expr *) ExprList;
typedef VEC(Stmt *) StmtList;

// One binary operator of a chain. It applies to the result of all that stands before it.
typedef struct Link {
  Operator op;
  Span span; // of the operator
  Expr *right;
} Link;

typedef struct Argument {
  const char *name; // NULL when positional
  Span span;
  Expr *value;
  const char *pin; // the space after `@`, or NULL
} Argument;

typedef enum SubscriptKind {
  SUBSCRIPT_POSITION, // start
  SUBSCRIPT_RANGE,    // start:end:step, each of which may be NULL
  SUBSCRIPT_RUN,      // start +: end, where `end` is the count
} SubscriptKind;

typedef struct Subscript {
  SubscriptKind kind;
  Span span;
  Expr *start, *end, *step;
} Subscript;

typedef VEC(Argument) ArgumentList;
typedef VEC(Subscript) SubscriptList;

typedef enum ExprKind {
  EXPR_INTEGER,
  EXPR_FLOAT,
  EXPR_TOO_LARGE, // a literal that no type holds
  EXPR_STRING,    // text
  EXPR_NAME,      // text
  EXPR_BLANK,     // `_`
  EXPR_MEMBER,    // base.text
  EXPR_UNARY,     // op base
  EXPR_CHAIN,     // base links...
  EXPR_CALL,      // base(arguments)
  EXPR_INDEX,     // base[subscripts]
} ExprKind;

struct Expr {
  ExprKind kind;
  Span span;
  Expr *base;
  union {
    uint64_t integer;
    double real;
    const char *text;
    Operator op;
    VEC(Link) links;
    ArgumentList arguments;
    SubscriptList subscripts;
  };
};

typedef enum Marker { MARKER_NONE, MARKER_SEQ, MARKER_CORE, MARKER_VIEW } Marker;

// A name being declared, with whichever parts its form has.
typedef struct Declarator {
  const char *name; // NULL for `_`
  Span span;
  Marker marker;
  Expr *type;
  Expr *value; // what it is, its default, or an axis's length
} Declarator;

typedef VEC(Declarator) DeclaratorList;

typedef enum ClauseKind {
  CLAUSE_BLOCK,
  CLAUSE_AT,
  CLAUSE_OFFSET,
  CLAUSE_PAD,
  CLAUSE_BUFFERS,
  CLAUSE_SPACE,
  CLAUSE_COUNT
} ClauseKind;

typedef struct Clause {
  Span span;
  ExprList values;
  const char *space;
} Clause;

// What follows the type of an operand or of scratch. An absent clause is NULL.
typedef struct Clauses {
  Clause *of[CLAUSE_COUNT];
} Clauses;

typedef struct Branch {
  Expr *condition; // NULL for the final `else`
  StmtList body;
} Branch;

typedef VEC(Branch) BranchList;

typedef enum StmtKind {
  // Top-level items. `own` is the item's name.
  STMT_IMPORT,
  STMT_KERNEL,          // body
  STMT_EXTERN,          // body
  STMT_PROGRAM,         // body
  STMT_DERIVED_KERNEL,  // value
  STMT_DERIVED_PROGRAM, // value
  STMT_DCE,             // keep(names) body
  // Declarations that only a header holds.
  STMT_SIZE,      // names
  STMT_TUNE,      // names[0] in (exprs)
  STMT_TYPE,      // names
  STMT_PARAM,     // names
  STMT_REQUIRE,   // value
  STMT_GRID,      // names
  STMT_MESH,      // names
  STMT_IN,        // names[0] clauses, if value; in a pipeline the name has a value, not a type
  STMT_OUT,       // likewise
  STMT_INOUT,     // likewise
  STMT_COST,      // names
  STMT_BUDGET,    // names
  STMT_WORKSPACE, // value, query names[0]
  // Declarations that may also be statements.
  STMT_CONST,   // names
  STMT_LET,     // names = value
  STMT_SCRATCH, // names[0] clauses
  // Statements.
  STMT_VAR,      // names = value
  STMT_VIEW,     // names[0] = value
  STMT_FN,       // own(names) body
  STMT_ASSIGN,   // exprs op= value
  STMT_CALL,     // value
  STMT_RETURN,   // exprs
  STMT_IF,       // branches
  STMT_WHILE,    // value body
  STMT_FOR,      // names[0] in exprs[0]..exprs[1], perhaps step exprs[2], body
  STMT_UNROLL,   // likewise
  STMT_PIPELINE, // names body
  STMT_BLOCK,    // body
} StmtKind;

struct Stmt {
  StmtKind kind;
  Span span;
  Operator op;
  int header_length; // how many statements of `body` are its header
  bool returns;      // of an `if`: a `return` stands inside it
  DeclaratorList names;
  ExprList exprs;
  Expr *value;
  StmtList body;
  union {
    Declarator *own;
    Clauses *clauses;
    BranchList branches;
  };
};

static inline bool is_operand_declaration(const Stmt *stmt) {
  return stmt->kind == STMT_IN || stmt->kind == STMT_OUT || stmt->kind == STMT_INOUT;
}

Span join_spans(Span first, Span last);
Loc span_loc(const Source *source, Span span);
// The text on one line, without comments, cut short if it is long: for messages.
const char *span_text(Arena *arena, const Source *source, Span span);
const char *operator_text(Operator op);
// The keyword that opens a statement, or a description of one that has none.
const char *statement_name(StmtKind kind);
