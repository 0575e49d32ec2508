// Sums charges over loops and picks between branches.
#include "ir/analysis/cost/tally.h"

#include <string.h>

// What describes a call is kept for each branch, whichever is dearer.
#define CALL_MEASURES                                                                              \
  (MEASURE_BIT(FIGURE_BYTES_MIN) | (ALL_MEASURES & ~(MEASURE_BIT(MEASURE_RUNS) - 1)))

#define EACH_CHARGE(item, t, from, to)                                                             \
  for (Charge *item = (from) < (to) ? (t)->charges.items + (from) : NULL;                          \
       item && item < (t)->charges.items + (to); item++)

void charge(Tally *t, Site *site, Wide times) {
  if (times <= 0 || !site->work->measures) return;
  VEC_PUSH(t->domain->arena, t->charges,
           (Charge){.site = site, .times = times, .measures = site->work->measures});
}

// Puts the charges above `mark` inside a sum. Those that then depend on no variable up to
// `outer_level` become plain numbers.
static void enclose(Tally *t, int mark, Sum around, int outer_level) {
  Charge before = {0}, after = {0}; // neighbours mostly share their sums
  EACH_CHARGE(item, t, mark, tally_mark(t)) {
    if (!after.site || item->open != before.open) {
      before = *item;
      around.inner = item->open;
      after = (Charge){.site = item->site, .times = 1};
      if (!item->open && around.count.term_count == 0)
        after.times = around.count.constant;
      else if (sum_is_open(t->domain, &around, outer_level))
        after.open = arena_copy(&t->sums, &around, 1, sizeof around);
      else
        after.times = sum_value(t->domain, &around);
      // Memory is dearer than time.
      if (after.open) t->domain->fuel -= 64;
    }
    item->open = after.open;
    item->times = wide_product(item->times, after.times);
  }
}

void scale_charges(Tally *t, int mark, Form factor) {
  factor = simplified(t->domain, factor);
  if (factor.term_count == 0 && factor.constant <= 0) t->charges.count = mark;
  enclose(t, mark, (Sum){.level = NO_LEVEL, .count = factor}, t->domain->levels.count - 1);
}

void sum_charges(Tally *t, int mark) {
  Domain *d = t->domain;
  int level = d->levels.count - 1;
  Form count = simplified(d, d->levels.items[level].count);
  enclose(t, mark, (Sum){.level = level, .count = count}, level - 1);
  d->levels.count--;
  if (level == 0) arena_free(&t->sums);
}

void doubt_charges(Tally *t, int mark, Doubt doubt) {
  if (doubt == DOUBT_NONE) return;
  EACH_CHARGE(item, t, mark, tally_mark(t)) {
    item->doubts.inexact |= item->measures;
    if (doubt == DOUBT_DATA) item->doubts.unbounded |= item->measures;
    if (doubt == DOUBT_SIZE) item->doubts.unsized |= item->measures;
  }
}

typedef struct Branch {
  Wide totals[MEASURE_COUNT];
  MeasureSet measures, inexact;
  MeasureSet incomparable; // with no total yet, or none at all
} Branch;

static Branch weigh_branch(Tally *t, int from, int to, MeasureSet contested) {
  Branch branch = {0};
  EACH_CHARGE(item, t, from, to) {
    t->domain->fuel--;
    bool counted = item->measures & contested & (MEASURE_BIT(COUNTED_FIGURES) - 1);
    if (item->open && counted && pin_sum(t->domain, item->open)) {
      item->times = wide_product(item->times, sum_value(t->domain, item->open));
      item->open = NULL;
    }
    branch.measures |= item->measures;
    branch.inexact |= item->doubts.inexact;
    branch.incomparable |= item->doubts.unbounded | item->doubts.unsized;
    if (item->open) branch.incomparable |= item->measures;
    for (int m = 0; m < MEASURE_COUNT; m++)
      if (item->measures & MEASURE_BIT(m))
        branch.totals[m] =
            wide_sum(branch.totals[m], wide_product(item->site->work->amounts[m], item->times));
  }
  return branch;
}

void keep_dearer(Tally *t, int first, int second) {
  int end = tally_mark(t), kept = first;
  MeasureSet contested = weigh_branch(t, first, second, 0).measures;
  contested &= weigh_branch(t, second, end, 0).measures & ~CALL_MEASURES;
  Branch a = weigh_branch(t, first, second, contested), b = weigh_branch(t, second, end, contested);
  MeasureSet both = CALL_MEASURES | a.incomparable | b.incomparable, second_wins = 0;
  MeasureSet inexact = both | a.inexact | b.inexact;
  for (int m = 0; m < MEASURE_COUNT; m++) {
    if (b.totals[m] > a.totals[m]) second_wins |= MEASURE_BIT(m);
    if (b.totals[m] != a.totals[m]) inexact |= MEASURE_BIT(m);
  }
  for (int i = first; i < end; i++) {
    Charge item = t->charges.items[i];
    item.doubts.inexact |= item.measures & inexact;
    item.measures &= both | (i < second ? ~second_wins : second_wins);
    if (item.measures) t->charges.items[kept++] = item;
  }
  t->charges.count = kept;
}

Wide uncharged_busy_time(const Tally *t, int mark) {
  double totals[RESOURCE_COUNT + 1] = {0}, slowest = 0; // MEASURE_BUSY_TIME follows the resources
  EACH_CHARGE(item, t, mark, tally_mark(t)) {
    if (item->open) continue;
    for (int r = 0; r <= RESOURCE_COUNT; r++)
      if (item->measures & MEASURE_BIT(MEASURE_TIME + r))
        totals[r] += (double)item->site->work->amounts[MEASURE_TIME + r] * (double)item->times;
  }
  for (int r = 0; r <= RESOURCE_COUNT; r++)
    if (totals[r] > slowest) slowest = totals[r];
  return attoseconds((slowest - totals[RESOURCE_COUNT]) / ATTOSECONDS_PER_SECOND);
}

static bool can_join(const Charge *a, const Charge *b) {
  return a->measures == b->measures && memcmp(&a->doubts, &b->doubts, sizeof a->doubts) == 0;
}

void merge_charges(Tally *t, int mark) {
  Charge *all = t->charges.items;
  int kept = mark;
  EACH_CHARGE(item, t, mark, tally_mark(t)) item->site->latest = -1;
  EACH_CHARGE(item, t, mark, tally_mark(t)) {
    if (item->open) {
      all[kept++] = *item;
      continue;
    }
    int same = item->site->latest;
    while (same >= 0 && !can_join(&all[same], item)) same = all[same].earlier;
    if (same >= 0) {
      all[same].times = wide_sum(all[same].times, item->times);
      continue;
    }
    item->earlier = item->site->latest;
    item->site->latest = kept;
    all[kept++] = *item;
  }
  t->charges.count = kept;
}

void settle(Tally *t, int place) {
  merge_charges(t, 0);
  VEC_EACH (item, t->charges)
    if (item->times > 0)
      record_work(item->site->ledger, place, item->site->work, item->measures, item->times,
                  item->doubts);
  t->charges.count = 0;
}
