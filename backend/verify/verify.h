// Model checking of copies and semaphores: an entry becomes a Promela model without array data,
// and Spin searches every interleaving of its devices, cores and copies.
#pragma once

#include "ir/eval/arguments.h"

typedef struct Verdict {
  int models;     // how many kernels were searched; 0 when the entry has nothing to interleave
  int64_t states; // that Spin stored, over all of them
} Verdict;

// Whether it or a callee has copies, semaphores or a mesh: only then does `verify_model` need
// sizes.
bool needs_model(Compiler *c, Function *entry);

// `entry` is folded and unpruned, and was elaborated with `verifying`. `arguments` gives its sizes;
// tables, and params with no value or default, are data. Reports a fault with its code and the
// interleaving that shows it, a missing size as [size-needed], a search that was cut short as
// [limit], and a missing `spin` or `cc` as [io]. True only if every search was complete and found
// nothing.
bool verify_model(Compiler *c, Function *entry, const Arguments *arguments, Verdict *verdict);
