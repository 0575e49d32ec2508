// An access is ordered before the present of a core when that core's vector clock has reached a
// time at which the access was known to be over. Memory that only one core can name needs no record
// of that core's own loads and stores, so most memory is never tracked at all.
#include "backend/interp/races.h"

#include "backend/interp/faults.h"
#include "backend/interp/grid.h"

// A time on one core's clock.
typedef struct Moment {
  const Core *core;
  int64_t time;
} Moment;

typedef struct Access {
  AccessKind kind;
  const Loc *loc;
  const Core *core;
  int64_t chain, step;
  // When it was known to be over. Either end of a remote copy can show that of its source.
  Moment over[2];
} Access;

// Lists share their tails, since neighbouring elements have mostly been read by the same accesses.
typedef struct ReadList {
  int access, rest;
} ReadList;

// Number 0 of each is "none".
typedef struct History {
  VEC(Access) accesses;
  VEC(ReadList) reads;
} History;

typedef struct Shadow {
  int write, reads;
} Shadow;

static bool is_write(AccessKind kind) { return kind >= ACCESS_STORE; }

static History *history_of(Launch *launch) {
  if (launch->history) return launch->history;
  History *history = launch->history = NEW(&launch->arena, History);
  VEC_PUSH(&launch->arena, history->accesses, (Access){0});
  VEC_PUSH(&launch->arena, history->reads, (ReadList){0});
  return history;
}

static bool is_ordered_before(const Core *core, const Memory *memory, int number) {
  const Access *access = &core->launch->history->accesses.items[number];
  if (memory->spans_chains && access->chain != core->chain) return false;
  for (int i = 0; i < 2 && access->over[i].core; i++)
    if (core->clock[access->over[i].core->index] >= access->over[i].time) return true;
  return false;
}

// An earlier access to an element that races with one of this kind, or 0.
static int find_rival(const Core *core, const Memory *memory, Shadow shadow, AccessKind kind) {
  if (shadow.write && !is_ordered_before(core, memory, shadow.write)) return shadow.write;
  const ReadList *lists = core->launch->history->reads.items;
  for (int list = is_write(kind) ? shadow.reads : 0; list; list = lists[list].rest)
    if (!is_ordered_before(core, memory, lists[list].access)) return lists[list].access;
  return 0;
}

// A read that is ordered before this one is forgotten: whatever races with it races with this too.
static Shadow with_read(Core *core, const Memory *memory, Shadow shadow, int access) {
  History *history = core->launch->history;
  int rest = shadow.reads;
  while (rest && is_ordered_before(core, memory, history->reads.items[rest].access))
    rest = history->reads.items[rest].rest;
  VEC_PUSH(&core->launch->arena, history->reads, (ReadList){access, rest});
  return (Shadow){shadow.write, history->reads.count - 1};
}

static const char *access_text(AccessKind kind) {
  static const char *const texts[] = {[ACCESS_LOAD] = "a load from",
                                      [ACCESS_FETCH] = "a block's fetch from",
                                      [ACCESS_COPY_FROM] = "a copy from",
                                      [ACCESS_STORE] = "a store to",
                                      [ACCESS_COPY_TO] = "a copy to",
                                      [ACCESS_WRITE_BACK] = "a block's write to",
                                      [ACCESS_END_VISIT] = "the end of a visit to"};
  return texts[kind];
}

static const char *memory_element_text(Arena *arena, const Memory *memory, int64_t offset) {
  int64_t coordinates[MAX_RANK];
  for (int axis = 0; axis < memory->shape.rank; axis++) {
    coordinates[axis] = offset / memory->shape.strides[axis];
    offset %= memory->shape.strides[axis];
  }
  return tuple_text(arena, "[]", memory->shape.rank, coordinates);
}

static const char *race_help(const Core *core, const Memory *memory, const Access *rival) {
  if (memory->spans_chains && rival->chain != core->chain)
    return "chains may run at once: give each its own elements, or mark the axis `seq`";
  if (rival->core != core)
    return "order the two with a semaphore: signal after the first, and wait before the second";
  return "wait for the copy first; a wait orders it only if other copies on the same semaphore "
         "could not have satisfied that wait";
}

static void report_race(Core *core, const Memory *memory, int64_t offset, AccessKind kind,
                        const Loc *loc, const Access *rival) {
  Arena *arena = core->launch->run->arena;
  Diagnostic *race = fault(&core->frame, CODE_RACE, *loc, "%s `%s` races with %s its element %s",
                           access_text(kind), memory->name, access_text(rival->kind),
                           memory_element_text(arena, memory, offset));
  const Access *newest = &VEC_LAST(core->launch->history->accesses);
  if (kind == ACCESS_COPY_TO && rival->kind == ACCESS_COPY_FROM && rival->loc == loc &&
      rival + 1 == newest) {
    add_help(race, "the copy's source and destination overlap: copy by way of other scratch");
    return;
  }
  const GridRun *grid = rival->core->grid;
  const char *where = core_text(rival->core);
  add_note(race, *rival->loc, "nothing orders this before it%s%s%s%s",
           grid && grid->grid->axes.count ? ", at step " : "",
           grid && grid->grid->axes.count ? grid_step_text(arena, grid, rival->step) : "",
           where ? ", on " : "", where ? where : "");
  add_help(race, "%s", race_help(core, memory, rival));
}

// Checks each element, and notes `access` there unless it is 0.
static bool check_elements(Core *core, const View *view, AccessKind kind, const Loc *loc,
                           int access) {
  Memory *memory = view->memory;
  Shadow before = {-1, -1}, after = before; // the last element's: the next is most often the same
  for (RowWalk row = first_row(&view->shape); row.valid; next_row(&row))
    for (int64_t i = 0; i < row.length; i++) {
      int64_t offset = row.offset + i * row.stride;
      Shadow *shadow = &memory->shadows[offset];
      if (shadow->write != before.write || shadow->reads != before.reads) {
        before = after = *shadow;
        int rival = find_rival(core, memory, before, kind);
        if (rival) {
          report_race(core, memory, offset, kind, loc,
                      &core->launch->history->accesses.items[rival]);
          return false;
        }
        if (access)
          after = is_write(kind) ? (Shadow){access, 0} : with_read(core, memory, before, access);
      }
      *shadow = after;
    }
  return true;
}

static bool check_writable(Core *core, const Memory *memory, AccessKind kind, const Loc *loc) {
  if (!is_write(kind) || kind == ACCESS_END_VISIT) return true;
  core->changes++;
  if (memory->read_only)
    fault(&core->frame, CODE_READ_ONLY, *loc, "`%s` is an input, and cannot be written",
          memory->name);
  return !memory->read_only;
}

static bool record(Core *core, const View *view, AccessKind kind, const Loc *loc, int *access) {
  Launch *launch = core->launch;
  Memory *memory = view->memory;
  if (!memory->shadows)
    memory->shadows = heap_alloc(launch->run->arena, memory->capacity, sizeof(Shadow));
  History *history = history_of(launch);
  *access = history->accesses.count;
  VEC_PUSH(
      &launch->arena, history->accesses,
      (Access){.kind = kind, .loc = loc, .core = core, .chain = core->chain, .step = core->step});
  return check_elements(core, view, kind, loc, *access);
}

bool begin_access(Core *core, const View *view, AccessKind kind, const Loc *loc, int *access) {
  *access = 0;
  return check_writable(core, view->memory, kind, loc) &&
         (view->memory->read_only || record(core, view, kind, loc, access));
}

void finish_access(Core *core, int access) {
  if (!access) return;
  Moment *over = core->launch->history->accesses.items[access].over;
  over[over->core ? 1 : 0] = (Moment){core, core->clock[core->index]};
}

bool touch(Core *core, const View *view, AccessKind kind, const Loc *loc) {
  const Memory *memory = view->memory;
  if (!memory->is_shared)
    return check_writable(core, memory, kind, loc) &&
           (!memory->shadows || check_elements(core, view, kind, loc, 0));
  int access = 0;
  if (!begin_access(core, view, kind, loc, &access)) return false;
  finish_access(core, access);
  return true;
}
