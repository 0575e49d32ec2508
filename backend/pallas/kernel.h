// The Refs of a `pallas_call`, and the functions that see them: the kernel and its index maps.
#pragma once

#include "backend/pallas/export.h"

// An input or output of the call.
typedef struct Port {
  const char *name;
  const Value *array;   // an operand, or scratch in HBM
  int operand;          // or -1
  const Window *window; // NULL when the kernel gets the array where it lies
  int alias;            // of an output: the input that it starts as, or -1
} Port;

typedef VEC(Port) PortList;

typedef struct Kernel {
  Export *export;
  Adapted adapted;
  const Op *grid;
  const Block *prelude;
  // The call prefetches these, in this order.
  VEC(const Param *) params;
  PortList tables;
  PortList inputs, outputs;
} Kernel;

Kernel open_kernel(Export *e, const Function *f);
// NULL if it has none. It comes first in the grid of the call.
const MeshAxis *core_axis(const Function *f);
// A param goes to SMEM as one word.
Elem param_word(const Param *param);
// Adds the kernel's function to the module. Gives what `pallas_call` takes for it.
const char *define_kernel(const Kernel *k);
// The port's BlockSpec. Its index map may become a function in `launch`.
const char *port_spec(const Kernel *k, Printer *launch, const Port *port);
