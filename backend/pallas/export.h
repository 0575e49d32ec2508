// What the parts of one export share. Each entry becomes a public function that checks its
// arguments, and each kernel or program behind it a private, jitted one.
#pragma once

#include "backend/pallas/code/printer.h"
#include "backend/target/target.h"
#include "ir/analysis/cost/cost.h"

typedef struct Export {
  Compiler *c;
  const Target *chip;
  Text code;    // the functions so far
  Map reserved; // names that no variable may hide
  Names names;  // of the module
  Map routines;
  int collectives;  // how many kernels have a barrier
  const Cost *cost; // of the entry at hand, or NULL
  int64_t vmem_limit;
  int errors_before; // the count when that entry began
} Export;

// A private function: a kernel or program, with its arrays pinned in one way. It takes the operands
// with MODE_IN, then the params and `interpret` by keyword.
typedef struct Routine {
  const Function *f;
  const MemoryPlan *memory;
  Space *pins;   // by operand
  bool is_entry; // so the public function checks its `require`s
  const char *name;
  StringList params;
} Routine;

// functions.c

Printer new_printer(Export *e, const Function *f, const Block *prelude, bool checks,
                    const Block *main);
const char *private_name(Export *e, const char *name, const char *suffix);
// The header, and a kernel's code before its grid.
Block *prelude_of(Arena *arena, const Function *f, bool with_requires);
// Gives the value a name that nothing else takes.
const char *name_for_good(Printer *p, const Value *value, const char *name);
// `lax.axis_index("x")`
const char *axis_index_text(Printer *p, const MeshAxis *axis);
// `x = lax.axis_index("x")` for each device axis that is used.
void print_device_indices(Printer *p);
// The routine's `def`, and the statements of `prelude`.
void open_routine(Printer *p, Routine *routine, const Block *prelude);
void add_function(Export *e, Printer *p);
const char *routine_call(Printer *p, const Routine *routine, StringList arrays, StringList params);

// program.c

// Exports it, unless that has been done. `call` is NULL for an entry.
const Routine *export_routine(Export *e, const MemoryPlan *memory, const Op *call);

// launch.c

void export_kernel(Export *e, Routine *routine);

// entry.c

void export_entry(Export *e, const Function *entry, const char *name);

// estimate.c

// `pl.CostEstimate(...)`
const char *cost_estimate_text(Export *e, const Routine *kernel);
// NULL if a figure overflows, which is no reason to refuse an export.
const Cost *try_cost(Compiler *c, const Function *f);
