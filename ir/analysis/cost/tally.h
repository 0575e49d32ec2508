// What the walk has counted so far, as a stack of charges. A loop or a branch remembers the height
// at its start, its mark, and then works on the charges above it.
#pragma once

#include "ir/analysis/cost/accounts.h"
#include "ir/analysis/cost/sums.h"

// Some work, and the ledger that pays for it.
typedef struct Site {
  const Work *work;
  Ledger *ledger;
  int latest; // where its latest charge lay when the tally was last merged
} Site;

typedef struct Charge {
  Site *site;
  Wide times;
  const Sum *open; // a further factor, as long as it depends on the loops around
  MeasureSet measures;
  Doubts doubts;
  int earlier; // the charge of this site before it, while merging
} Charge;

typedef struct Tally {
  Domain *domain;
  Arena sums;
  VEC(Charge) charges;
} Tally;

// Why a value or a count is not known; each is worse than the one before.
typedef enum Doubt { DOUBT_NONE, DOUBT_BOUNDED, DOUBT_DATA, DOUBT_SIZE } Doubt;

static inline int tally_mark(const Tally *t) { return t->charges.count; }

void charge(Tally *t, Site *site, Wide times);
// Multiplies the charges above `mark` by a form that is at least 0.
void scale_charges(Tally *t, int mark, Form factor);
// Sums them over the innermost level, which is then left.
void sum_charges(Tally *t, int mark);
void doubt_charges(Tally *t, int mark, Doubt doubt);
// The charges from `first` and those from `second` are two branches, of which data picks one: each
// measure keeps the dearer.
void keep_dearer(Tally *t, int first, int second);
// How much longer the slowest resource takes over them than is charged as MEASURE_BUSY_TIME. Open
// charges are left out.
Wide uncharged_busy_time(const Tally *t, int mark);
// Joins charges of one site.
void merge_charges(Tally *t, int mark);
// Moves all charges to their ledgers.
void settle(Tally *t, int place);
