// The checking interpreter: the meaning of the language, the oracle for host code, and with a chip
// to imitate, the TPU simulator.
#pragma once

#include "ir/eval/arguments.h"

#include <stdio.h>

// Zeros are the defaults.
typedef struct RunOptions {
  StringList libraries; // paths of the shared libraries that define extern kernels
  FILE *print_to;       // where `print` writes; NULL drops the lines
  // Runs on this chip's planned buffers, with blocks fetched ahead; see simulation.h.
  const struct Simulation *simulation;
  // The entry's cost report, whose counted figures are replaced by what the run counts.
  struct CostReport *stats;
  Text *trace; // receives a timeline in the JSON format that Perfetto opens
} RunOptions;

// Runs a pruned function. `arguments` has every size and param, and an array of the declared shape
// for each operand with a mode: with a mesh, one for each device in a row. It stops at the first
// fault, which it reports; the outputs then hold nothing of use.
bool interpret(Compiler *c, Function *f, const Arguments *arguments, const RunOptions *options);
