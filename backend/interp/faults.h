// Reports faults of a run, with the step, the device and the calls that led there.
#pragma once

#include "backend/interp/state.h"

// Fails the run. Gives a diagnostic that help and notes can be added to.
Diagnostic *fault(Frame *frame, Code code, Loc loc, const char *format, ...) PRINTF_LIKE(4);

// `(i=0, k=2)`
const char *grid_step_text(Arena *arena, const struct GridRun *grid, int64_t step);
// `device (x=1)`, or NULL when there is no mesh.
const char *core_text(const Core *core);
// `[3, 0]`, for a row-major position in `shape`.
const char *element_text(Arena *arena, const Strided *shape, int64_t position);
// `(3, 0)` or `[3, 0]`, as `brackets` says.
const char *tuple_text(Arena *arena, const char *brackets, int count, const int64_t *numbers);
// The name of a value, or `fallback` when it has none.
const char *name_or(const Value *value, const char *fallback);

// Reports [shape] when `what` is given a value of other dimensions than its own.
bool check_same_dims(Frame *frame, Loc loc, const char *what, const Strided *own,
                     const Strided *given);
// Reports the element of an output that is left in a state other than ELEMENT_DEFINED.
void report_unfinished(Frame *frame, const char *name, Loc declared, const Memory *memory,
                       const char *element, ElementState state);
// Checks all of an operand, once its function has ended.
bool check_output(Frame *frame, const Operand *operand, const View *array);
