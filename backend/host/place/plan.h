// Turns an entry from value form into buffers: says where each array lives, and which copies are
// left when arrays share all the memory that they safely can. docs/workspace.md has the rules.
#pragma once

#include "backend/host/tiles/tiles.h"
#include "ir/query.h"
#include "stdlib/runtime/abi.h"

// A stretch of the program, both ends included. Each operation takes two ticks: it reads at the
// first, and its results begin at the second.
typedef struct Span {
  int first, last;
} Span;

typedef VEC(Span) SpanList;

// Memory that one array after another lives in. It is an operand, a buffer of the workspace, or the
// slice of its `parent` that `insert` would have copied it to.
typedef struct Home {
  int operand, buffer; // -1 when it is not one
  struct Home *parent;
  const Op *insert;
  Value *shape; // an array of its size

  // While planning.
  struct Home *merged_into;
  struct Site *site; // where `shape` is made
  int depth;         // of that place
  bool is_read_only;
  SpanList live; // in order and apart; in the end, with the homes inside it
} Home;

// Gives `to`, or its slice that `into` names, the contents of `from`.
typedef struct Move {
  Value *from, *to;
  const Op *into;
  bool is_needless; // `from` is there already
  Home *stage;      // where `from` waits while other moves of the site overwrite it, or NULL
} Move;

// What happens before an operation, or at the end of a block.
typedef struct Site {
  VEC(Move) moves;
  VEC(Home *) buffers; // whose sizes are known here
  bool ends_odd_trips; // its moves run once at most, and keep the two trips of a pair apart

  // Of a kernel's call.
  const KernelCode *code;
  ValueList sized_scratch; // arrays with the shapes of `code->sized_scratch`
  Value *chains;           // NULL when tables decide it
  // Of an extern kernel's: bytes that stand for its part of the workspace.
  Value *extern_part;
} Site;

typedef VEC(PkLifetime) PkLifetimeList;

typedef struct Plan {
  Compiler *c;
  // Has the entry's signature. It calls only kernels and extern kernels, and every check that they
  // need of their arguments is a REQUIRE in it.
  Function *program;
  Map sites;
  Home **homes;        // by id; ask home_of
  VEC(Home *) buffers; // in order of birth
} Plan;

// `kernels` maps each kernel that the entry reaches to its KernelCode. NULL after an error.
Plan *plan_entry(Compiler *c, Function *entry, const Map *kernels);

// `key` is an operation or a block of the program. A site is empty until something is added.
Site *site_at(Plan *plan, const void *key);
// Of the array, or of what it is a view of.
Home *home_of(const Plan *plan, const Value *array);
// As pk_lay_out takes them.
PkLifetimeList buffer_lifetimes(const Plan *plan);

// Whether the elements that a SLICE or INSERT picks lie in one piece.
bool is_contiguous(const Op *slice);
// Whether the array is a part, or another shape, of its operation's first argument.
bool is_view_of_array(const Value *array);
// Appends the bytes of an array with these dimensions: 0 if one is negative, and at most INT64_MAX.
Value *build_byte_count(Builder *b, Elem elem, int rank, Value *const *dims);
// Appends the bytes of one thread's memory for a kernel's call, from those of each sized scratch.
Value *build_thread_bytes(Builder *b, const Site *call, Value *const *scratch_bytes);

// What calls with some sizes can need at most, whatever their params.
typedef struct Needs {
  Value *is_accepted; // false when the sizes alone have a call refused
  Value **bytes;      // for each buffer, then for the threads' memory
} Needs;

// Appends straight-line code, which folds to constants when the sizes and threads are.
Needs build_needs(Builder *b, Plan *plan, Value *const *sizes, Value *threads);
// Whether a REQUIRE with this code refuses a call's arguments, rather than being a fault of its
// run.
bool refuses_arguments(Code code);
