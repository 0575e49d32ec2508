// A term is what an expression comes to: a value of the IR, or something that exists only while
// elaborating, such as a type or a copy descriptor. It also carries what the IR does not know:
// whether a scalar is weak, and how early it is known.
#pragma once

#include "frontend/module.h"

// Each stage may use those before it. A scalar that uses only sizes becomes a constant on demand,
// by making those sizes static.
typedef enum Stage { STAGE_CONSTANT, STAGE_SIZES, STAGE_PARAMS, STAGE_RUN } Stage;

typedef enum TermKind {
  TERM_POISON,  // stands for what failed, so that nothing made from it is reported again
  TERM_ABSENT,  // an optional argument that was left out
  TERM_VALUE,   // a scalar or a tile; `axis` is set when it is an axis's own index
  TERM_VIEW,    // with `memory`
  TERM_ARRAY,   // of a program
  TERM_TYPE,    // `shape`
  TERM_COPY,    // `copy`
  TERM_RESULTS, // `results`: what a call gives, when that is not exactly one thing
  TERM_TEXT,    // `text`
  TERM_FN,      // `closure`
  TERM_BUILTIN, // `builtin`
  TERM_ITEM,    // `item`: a kernel, a program or an import
} TermKind;

typedef struct Term Term;
typedef VEC(Term) TermList;

struct Term {
  TermKind kind;
  Stage stage;
  bool weak; // `int` or `float`, as a value or as a type
  Span span; // of the expression, in the source at hand
  Value *value;
  unsigned char dim_stages[MAX_RANK]; // of a view or array
  union {
    const struct AxisFacts *axis;
    struct Memory *memory;
    const struct Shape *shape;
    const struct Copy *copy;
    const TermList *results;
    const char *text;
    const struct Closure *closure;
    const struct Builtin *builtin;
    const Item *item;
  };
};

// A type as the source writes it. Its dimensions are i64 scalars of any stage.
typedef struct Shape {
  Elem elem;
  int rank;
  const Term *dims;
} Shape;

// A grid or pipeline under construction.
typedef struct GridState {
  Grid *grid;
  bool measuring; // what comes before its steps is being read, so its indices have no value
  bool stepping;  // its step is being read, so its blocks and scratch exist
} GridState;

typedef struct AxisFacts {
  const GridState *owner;
  Term length;
} AxisFacts;

// What a view points into.
typedef struct Memory {
  const char *name;
  Space space;            // as declared
  const GridState *owner; // in whose steps it exists; NULL for a table and for scoped scratch
  bool read_only;
  bool addressable; // another device can name it
  bool released;
} Memory;

typedef struct Copy {
  Term from, to;
  Term sent;     // the only semaphore of a local copy
  Term received; // of a remote copy
  Value *device; // NULL for a local copy
} Copy;

typedef struct Closure {
  const Stmt *stmt;
  const Module *module;
  struct Scope *scope; // NULL at top level
  int visible;         // how many names of that scope it sees
} Closure;

// Poison of STAGE_CONSTANT would have been known at compile time, so a branch on it is skipped.
#define POISON ((Term){.kind = TERM_POISON, .stage = STAGE_RUN})
#define CONSTANT_POISON ((Term){.kind = TERM_POISON, .stage = STAGE_CONSTANT})

static inline bool is_poison(Term term) { return term.kind == TERM_POISON; }
static inline Elem term_elem(Term term) { return term.value->type->elem; }
static inline int term_rank(Term term) { return term.value->type->rank; }
static inline bool is_scalar(Term term) { return term.kind == TERM_VALUE && term_rank(term) == 0; }
// A run-time size itself, which is never negative.
static inline bool is_bare_size(Term term) {
  return term.stage == STAGE_SIZES && !term.value->op && !is_constant(term.value);
}
static inline Stage later(Stage a, Stage b) { return a > b ? a : b; }

Term value_term(Value *value, Stage stage);
// An i64 or f64 scalar as an `int` or `float`.
Term weak_term(Value *value, Stage stage);
Term int_term(Compiler *c, int64_t value);
Term bool_term(Compiler *c, bool value);
Term type_term(Compiler *c, Elem elem, bool weak);
// A view, or with no `memory` an array, whose dimensions are `dims`.
Term shaped_term(Value *value, const Term *dims, Memory *memory);
// The length of an axis of a tile, view or array.
Term dim_term(Compiler *c, Term shaped, int axis);
Term no_results(void);
// The one result itself, when there is exactly one.
Term results_term(Compiler *c, TermList results);

const char *elem_text(Elem elem, bool weak);
// As `f32[8, N]` or `int`, for a value, view, array or type.
const char *type_text(Compiler *c, Term term);
// A noun phrase for any term, as "an `int`" or "the kernel `add`".
const char *describe(Compiler *c, Term term);
// "s" unless `count` is 1.
static inline const char *ending(int64_t count) { return count == 1 ? "" : "s"; }
