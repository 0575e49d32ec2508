// The inside of a ledger: what is counted, and the account that it keeps for each place in a mesh.
#pragma once

#include "ir/analysis/cost/ledger.h"

// The figures that are counts come first, under their own numbers. FIGURE_FLOPS holds only what an
// extern kernel claims. Times are in attoseconds.
enum {
  COUNTED_FIGURES = FIGURE_REMOTE_BYTES + 1,
  MEASURE_TIME = COUNTED_FIGURES, // one for each Resource
  MEASURE_BUSY_TIME = MEASURE_TIME + RESOURCE_COUNT,
  MEASURE_DELAY_TIME,
  MEASURE_CHAINS,
  MEASURE_EXPOSED_BYTES,
  MEASURE_RUNS,
  MEASURE_HINT, // one for each counted figure
  MEASURE_COUNT = MEASURE_HINT + COUNTED_FIGURES,
};

#define ATTOSECONDS_PER_SECOND 1e18

typedef uint32_t MeasureSet;
#define MEASURE_BIT(measure) ((MeasureSet)1 << (measure))
#define ALL_MEASURES (MEASURE_BIT(MEASURE_COUNT) - 1)

// Why amounts are not exact.
typedef struct Doubts {
  MeasureSet inexact;   // upper bounds
  MeasureSet unbounded; // data decides, with no bound
  MeasureSet unsized;   // a size has no value
} Doubts;

// What one run of some straight-line code counts.
typedef struct Work {
  Wide amounts[MEASURE_COUNT];
  MeasureSet measures; // those that are not 0
  VEC(const Op *) ops; // those that add to a figure, for their lines
  const Block *block;  // that holds the code, if any
} Work;

typedef struct LineAccount {
  const Source *source;
  int line;
  Wide amounts[COUNTED_FIGURES];
  MeasureSet unknown;
} LineAccount;

typedef struct Account {
  Wide amounts[MEASURE_COUNT];
  Doubts doubts;
  VEC(LineAccount *) lines;
  Map line_index;
  Map block_runs; // for each Resource, a double
} Account;

struct Ledger {
  Arena *arena;
  const Function *f;
  Map calls;
  VEC(Account *) places; // NULL where nothing was recorded
};

Wide attoseconds(double seconds);
void add_amount(Work *work, int measure, Wide amount);
// `prices` may be NULL.
void add_op_work(Arena *arena, Work *work, const Op *op, const Prices *prices);
// Adds `times` runs of the `chosen` measures of `work`.
void record_work(Ledger *ledger, int place, const Work *work, MeasureSet chosen, Wide times,
                 Doubts doubts);

// NULL when nothing was recorded for that call; `caller` may be NULL too.
const Ledger *recorded_call(const Ledger *caller, const Op *call);
// The place with the most of a measure; an empty account if there is none.
const Account *busiest_account(const Ledger *ledger, int measure);
