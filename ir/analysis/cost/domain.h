// How counting stays instant at any size. A loop is walked in pieces: its body is walked once with
// the index as a variable, and each comparison gives the answer that holds at the variable's first
// value, and shortens the piece to where that answer still holds. Causal attention has a few dozen
// pieces at any length. What is not affine shortens the piece to one step, so counting step by step
// is the same walk.
#pragma once

#include "ir/analysis/cost/ledger.h"

enum { MAX_TERMS = 10, NO_LEVEL = -1 };

// constant + the sum of coefficients[i] * (the variable of levels[i]); the levels ascend.
typedef struct Form {
  Wide constant;
  int64_t coefficients[MAX_TERMS];
  int16_t levels[MAX_TERMS];
  int term_count;
} Form;

// A variable that runs from 0 up to `count`, a form in outer variables that is at least 1.
typedef struct Level {
  Form count;
  int64_t stepped; // how many values the loop had left when this piece was cut to one, or 1
} Level;

typedef struct Domain {
  Arena *arena;
  VEC(Level) levels; // outermost first
  // A division by `period` asks for this level to be walked again as two nested loops. The walk
  // unwinds to it, and what it computes on the way is thrown away.
  int split_level;
  int64_t period;
  int64_t step_limit; // how many steps may be taken one by one
  int64_t fuel;       // the walk unwinds altogether when this is used up
} Domain;

static inline Form constant_form(Wide value) { return (Form){.constant = value}; }
static inline bool is_unwinding(const Domain *d) {
  return d->split_level != NO_LEVEL || d->fuel < 0;
}

// Adds an innermost level, and gives its variable.
Form push_level(Domain *d, Form count);
// Whether the level's variable is always 0.
bool is_single(const Domain *d, int level);
// Without the variables that are always 0.
Form simplified(const Domain *d, Form form);

// a + scale * b
Form form_sum(Domain *d, Form a, int64_t scale, Form b);
Form form_scaled(Domain *d, Form form, int64_t scale);
Form form_plus(Form form, Wide constant);

// These shorten the pieces as far as their answers need.
bool is_at_least(Domain *d, Form a, Form b);
bool is_positive(Domain *d, Form form);
bool forms_equal(Domain *d, Form a, Form b);
Form form_min(Domain *d, Form a, Form b);
Form form_max(Domain *d, Form a, Form b);
// Rounds down; `divisor` is positive.
Form form_quotient(Domain *d, Form form, int64_t divisor);

// Whether the domain's limit leaves room for `count` more steps one by one.
bool may_step(const Domain *d, Wide count);
// Cuts each variable of the form to one value, so that it is its constant. False, with nothing cut,
// when that would take too many steps.
bool pin_form(Domain *d, Form form);

Wide floor_divide(Wide a, Wide b);
