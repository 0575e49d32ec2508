// Lays out the workspace once the sizes are known. No order of the buffers suits all sizes, so this
// runs at each call; pkc runs the same code for its reports.
//
// The peak of the live bytes is the least that can do. Buffers are put, in order of birth, into a
// space of that size, each beside what will outlive it, which keeps the free room in one piece. If
// they do not fit, other places are tried at random, and then a larger space.
#include "abi.h"
#include "system.h"

typedef struct Layout {
  const PkLifetime *lifetimes;
  const int64_t *bytes;
  int64_t *offsets;
  const PkLifetime **live; // of each buffer that is not done with, in order of offset
  int64_t live_count;
  uint64_t random;
} Layout;

// One end of a gap.
typedef struct Spot {
  int64_t offset, gap;
  int64_t shelter; // how long its neighbour lasts beside it
} Spot;

static int64_t padded(int64_t bytes) {
  return pk_sum(bytes, PK_ALIGNMENT - 1) & -(int64_t)PK_ALIGNMENT;
}

static uint64_t next_random(Layout *layout) {
  layout->random = layout->random * 6364136223846793005 + 1442695040888963407;
  return layout->random >> 33;
}

// Moves each buffer on to its first lifetime that has not ended at `now`, or drops it.
static void expire(Layout *layout, int64_t now) {
  int64_t kept = 0;
  for (int64_t i = 0; i < layout->live_count; i++) {
    const PkLifetime *life = layout->live[i];
    while (life->last < now && life->next) life = layout->lifetimes + life->next;
    if (life->last >= now) layout->live[kept++] = life;
  }
  layout->live_count = kept;
}

// INT64_MAX when it is too large to work with.
static int64_t peak_bytes(Layout *layout) {
  int64_t peak = 0, born = 0;
  for (const PkLifetime *life = layout->lifetimes; life->buffer >= 0; life++) {
    expire(layout, life->first);
    if (life->buffer == born) {
      layout->live[layout->live_count++] = life;
      born++;
    }
    int64_t bytes = 0;
    for (int64_t i = 0; i < layout->live_count; i++)
      if (layout->live[i]->first <= life->first)
        bytes = pk_sum(bytes, padded(layout->bytes[layout->live[i]->buffer]));
    peak = pk_max(peak, bytes);
  }
  return peak > INT64_MAX - PK_ALIGNMENT ? INT64_MAX : peak;
}

// Whether two buffers are ever in use together, from these lifetimes on.
static bool meet(const Layout *layout, const PkLifetime *a, const PkLifetime *b) {
  while (a->last < b->first || b->last < a->first) {
    const PkLifetime **earlier = a->last < b->first ? &a : &b;
    if (!(*earlier)->next) return false;
    *earlier = layout->lifetimes + (*earlier)->next;
  }
  return true;
}

static void consider(Layout *layout, Spot *best, Spot spot, bool at_random) {
  if (at_random) spot.shelter = (int64_t)next_random(layout);
  if (best->offset < 0 || spot.shelter > best->shelter ||
      (spot.shelter == best->shelter && spot.gap < best->gap))
    *best = spot;
}

// -1 when there is no room.
static int64_t find_offset(Layout *layout, const PkLifetime *life, int64_t space, bool at_random) {
  int64_t bytes = padded(layout->bytes[life->buffer]), start = 0, below = life->last;
  Spot best = {.offset = -1};
  for (int64_t i = 0; i <= layout->live_count; i++) {
    const PkLifetime *next = i < layout->live_count ? layout->live[i] : NULL;
    if (next && !meet(layout, life, next)) continue;
    int64_t end = next ? layout->offsets[next->buffer] : space;
    int64_t above = next ? pk_min(life->last, next->last) : life->last;
    if (end - start >= bytes) {
      consider(layout, &best, (Spot){start, end - start, below}, at_random);
      consider(layout, &best, (Spot){end - bytes, end - start, above}, at_random);
    }
    if (next) start = pk_max(start, end + padded(layout->bytes[next->buffer]));
    below = above;
  }
  return best.offset;
}

static bool place(Layout *layout, const PkLifetime *life, int64_t space, bool gamble) {
  layout->offsets[life->buffer] = 0;
  if (!layout->bytes[life->buffer]) return true;
  expire(layout, life->first);
  int64_t offset = find_offset(layout, life, space, gamble && next_random(layout) % 3 == 0);
  int64_t at = layout->live_count++;
  for (; at > 0 && layout->offsets[layout->live[at - 1]->buffer] > offset; at--)
    layout->live[at] = layout->live[at - 1];
  layout->live[at] = life;
  layout->offsets[life->buffer] = offset;
  return offset >= 0;
}

static bool fits(Layout *layout, int64_t space, bool gamble) {
  layout->live_count = 0;
  int64_t born = 0;
  for (const PkLifetime *life = layout->lifetimes; life->buffer >= 0; life++) {
    if (life->buffer != born) continue;
    if (!place(layout, life, space, gamble)) return false;
    born++;
  }
  return true;
}

static int64_t find_space(Layout *layout, int64_t peak) {
  if (fits(layout, peak, false)) return peak;
  // The search must stay cheap beside a program that writes this much.
  int64_t tries = pk_min(pk_max(peak / 16384, 1), 256);
  for (int64_t space = peak; space <= INT64_MAX - PK_ALIGNMENT;
       space = padded(pk_sum(space, space / 32 + 1)))
    for (int64_t i = 0; i < tries; i++)
      if (fits(layout, space, i > 0)) return space;
  return INT64_MAX;
}

PK_OUTLINED int64_t pk_lay_out(int64_t count, const PkLifetime *lifetimes, const int64_t *bytes,
                               int64_t *offsets) {
  const PkLifetime *live[count + 1];
  Layout layout = {lifetimes, bytes, offsets, live, 0, 1};
  int64_t peak = peak_bytes(&layout);
  offsets[count] = peak == INT64_MAX ? peak : find_space(&layout, peak);
  int64_t total = pk_sum(offsets[count], bytes[count]);
  return total ? pk_sum(total, PK_ALIGNMENT - 1) : 0;
}
