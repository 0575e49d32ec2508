// Lowers one entry to JSON. write_code.c writes what the IR says, and write_plan.c what is decided
// for the chip: buffers, semaphores, schedules and the split over cores.
#pragma once

#include "backend/target/target.h"
#include "ir/analysis/cost/memory.h"

// JSON parsers limit nesting, and a long `else if` chain passes any limit. So a region at each
// multiple of this depth is listed with its function, and named by its position in that list.
enum { REGION_DEPTH_LIMIT = 32 };

// By AxisKind.
extern const char *const AXIS_SEMANTICS[AXIS_CORE + 1];

// For one function along one path of calls.
typedef struct Lowering {
  Arena *arena;
  const Target *chip;
  const MemoryPlan *plan;
  Map *function_numbers; // shared by the whole entry
  int *value_numbers;    // by id
  int value_count, depth;
  json_t *calls, *deep_regions, *semaphores;
} Lowering;

// All of an entry but its cost. The caller owns it; NULL after an error.
json_t *lower_entry(Compiler *c, const Target *chip, const Function *f);

// `"%3"`, or a constant.
json_t *reference_json(const Lowering *l, const Value *value);
json_t *text_json(const Lowering *l, const char *text);
json_t *integers_json(int count, const int64_t *integers);

const char *unit_of(const Op *op);
json_t *buffers_json(const Lowering *l);
int planned_copies(const Lowering *l, const Window *window);
// The space that a kernel's view is pinned in, or null.
json_t *pin_json(const Lowering *l, Value *view);
// Lists `view` if it is of a semaphore type.
void list_semaphore(const Lowering *l, const Value *view);
// Over how many cores an axis is split.
int64_t axis_cores(const Lowering *l, const Axis *axis);
// Also lists the semaphores that the schedule needs.
json_t *schedule_json(const Lowering *l, const Op *grid);
