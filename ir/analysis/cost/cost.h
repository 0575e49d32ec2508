// What an entry costs, from its shapes alone: work, traffic and memory, by call and by source line.
#pragma once

#include "ir/analysis/cost/ledger.h"
#include "ir/analysis/cost/memory.h"

enum { NO_FIGURE = -1 }; // null in a report: data decides it, or a size has no value

typedef struct LineCost {
  const Source *source;
  int line;
  int64_t flops, transcendentals; // or NO_FIGURE
} LineCost;

// What limits a call: the largest part of its time.
typedef enum Bound {
  BOUND_COMPUTE,
  BOUND_MEMORY,
  BOUND_NETWORK,
  BOUND_OVERHEAD,
  BOUND_COUNT
} Bound;

typedef struct Time {
  double seconds;
  double parts[BOUND_COUNT];             // they overlap, so `seconds` may be less than their sum
  double matrix_seconds, vector_seconds; // what its compute is made of
  Bound bound;
  double flops, bytes; // that the target really does and moves: a CPU skips what nothing needs
} Time;

// A budget as it stands for these sizes.
typedef struct Budget {
  Figure figure;
  Loc loc;
  int64_t allowed; // over all its runs
  const struct Cost *spender;
} Budget;

typedef struct Cost {
  const Function *f;
  const char *name;
  Loc loc;           // of the call, or of the entry
  Given *sizes;      // by size of `f`; in a loop, the largest
  int64_t runs;      // every figure but memory is the total over them
  bool runs_unknown; // data decides, and `runs` counts such a loop once
  bool exact;
  bool is_exact[FIGURE_COUNT]; // each figure on its own
  // Or NO_FIGURE. The workspace is that of the memory plan; a back end may know better.
  int64_t figures[FIGURE_COUNT];
  int64_t workspace_bound_bytes;
  int64_t hints[FIGURE_COUNT]; // or NO_FIGURE
  VEC(Budget) budgets;
  StringList dead_inputs, dead_outputs;
  VEC(LineCost) lines; // by file and line
  VEC(struct Cost *) calls;
  const MemoryPlan *memory;
  // A loop whose trips come from data counts once in these two.
  Load load; // what a time model starts from; of a program, only its own copies
  Time time; // left for that model to fill
} Cost;

typedef struct CostOptions {
  bool padded;          // whether VMEM buffers are padded, as on a TPU
  const Prices *prices; // NULL leaves `load` without times
  // What a run counted. It replaces the derived counts.
  const Ledger *counted;
} CostOptions;

// `f` is pruned. Whatever `arguments` leaves out is data, and a figure that needs a missing size is
// NO_FIGURE. Gives NULL after [cost-overflow] or [limit].
Cost *compute_cost(Compiler *c, const Function *f, const Arguments *arguments,
                   const CostOptions *options);

// Whether `f` or a callee has a budget: if none has, a build needs no cost.
bool has_budgets(Compiler *c, Function *f);
// Reports [budget] for the entry and its calls.
bool check_budgets(Compiler *c, const Cost *cost);
// Warns [cost-hint] of each hint that is far from an exact figure.
void check_hints(Compiler *c, const Cost *cost);

// Whether the figures that its time rests on are all there.
bool has_time(const Cost *cost);
// NO_FIGURE if either is.
int64_t figure_sum(int64_t a, int64_t b);
bool counts_bytes(Figure figure);
const char *bound_name(Bound bound);
