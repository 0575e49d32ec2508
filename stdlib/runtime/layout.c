// Lays out the workspace once the sizes are known. No order of the buffers suits all sizes, so this
// runs at each call; pkc runs the same code for its reports.
//
// The peak of the live bytes is the least that can do. Buffers are put, in order of birth, into a
// space of that size, each beside what will outlive it, which keeps the free room in one piece. If
// they do not fit, other places are tried at random, and then a larger space.
#include "abi.h"
#include "system.h"

typedef struct Layout {
  int64_t count;
  const PkLifetime *lifetimes;
  const int64_t *bytes;
  int64_t *offsets;
  int32_t *live; // in order of offset
  int64_t live_count;
  uint64_t random;
} Layout;

// One end of a gap.
typedef struct Spot {
  int64_t position; // in `live`, or -1 for none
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

// Drops the buffers that end before `buffer` begins, and gives their bytes.
static int64_t expire(Layout *layout, int64_t buffer) {
  int64_t kept = 0, freed = 0;
  for (int64_t i = 0; i < layout->live_count; i++) {
    int32_t other = layout->live[i];
    if (layout->lifetimes[other].last >= layout->lifetimes[buffer].first)
      layout->live[kept++] = other;
    else
      freed += padded(layout->bytes[other]);
  }
  layout->live_count = kept;
  return freed;
}

// INT64_MAX when it is too large to work with.
static int64_t peak_bytes(Layout *layout) {
  int64_t live = 0, peak = 0;
  for (int64_t buffer = 0; buffer < layout->count; buffer++) {
    live -= expire(layout, buffer);
    live = pk_sum(live, padded(layout->bytes[buffer]));
    if (live > INT64_MAX - PK_ALIGNMENT) return INT64_MAX;
    layout->live[layout->live_count++] = (int32_t)buffer;
    peak = pk_max(peak, live);
  }
  return peak;
}

static void consider(Layout *layout, Spot *best, Spot spot, bool at_random) {
  if (at_random) spot.shelter = (int64_t)next_random(layout);
  if (best->position < 0 || spot.shelter > best->shelter ||
      (spot.shelter == best->shelter && spot.gap < best->gap))
    *best = spot;
}

static Spot find_spot(Layout *layout, int64_t buffer, int64_t space, bool at_random) {
  int64_t bytes = padded(layout->bytes[buffer]), last = layout->lifetimes[buffer].last;
  int64_t start = 0, below = last;
  Spot best = {.position = -1};
  for (int64_t i = 0; i <= layout->live_count; i++) {
    int64_t next = i < layout->live_count ? layout->live[i] : -1;
    int64_t end = next < 0 ? space : layout->offsets[next];
    int64_t above = next < 0 ? last : pk_min(last, layout->lifetimes[next].last);
    if (end - start >= bytes) {
      consider(layout, &best, (Spot){i, start, end - start, below}, at_random);
      consider(layout, &best, (Spot){i, end - bytes, end - start, above}, at_random);
    }
    if (next >= 0) start = end + padded(layout->bytes[next]);
    below = above;
  }
  return best;
}

static bool fits(Layout *layout, int64_t space, bool gamble) {
  layout->live_count = 0;
  for (int64_t buffer = 0; buffer < layout->count; buffer++) {
    layout->offsets[buffer] = 0;
    if (!layout->bytes[buffer]) continue;
    expire(layout, buffer);
    Spot spot = find_spot(layout, buffer, space, gamble && next_random(layout) % 3 == 0);
    if (spot.position < 0) return false;
    for (int64_t i = layout->live_count++; i > spot.position; i--)
      layout->live[i] = layout->live[i - 1];
    layout->live[spot.position] = (int32_t)buffer;
    layout->offsets[buffer] = spot.offset;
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
  int32_t live[count + 1];
  Layout layout = {count, lifetimes, bytes, offsets, live, 0, 1};
  int64_t peak = peak_bytes(&layout);
  offsets[count] = peak == INT64_MAX ? peak : find_space(&layout, peak);
  int64_t total = pk_sum(offsets[count], bytes[count]);
  return total ? pk_sum(total, PK_ALIGNMENT - 1) : 0;
}
