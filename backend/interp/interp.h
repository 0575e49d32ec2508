// The checking interpreter: the meaning of the language, the oracle for host code, and with a TPU
// as its target, the simulator.
#pragma once

#include "backend/target/target.h"
#include "ir/analysis/cost/ledger.h"
#include "ir/eval/arguments.h"

#include <stdio.h>

// Zeros are the defaults.
typedef struct RunOptions {
  StringList libraries; // paths of the shared libraries that define extern kernels
  FILE *print_to;       // where `print` writes; NULL drops the lines
  // With a TPU, buffers lie where its memory plan puts them, and blocks are fetched ahead.
  const Target *target;
  Ledger *counted; // a new ledger of the function, to receive what the run counts
  Text *trace;     // receives a timeline at the target's rates, in the JSON that Perfetto opens
} RunOptions;

// Runs a pruned function. `arguments` has every size and param, and an array of the declared shape
// for each operand with a mode: with a mesh, one for each device in a row. It stops at the first
// fault, which it reports; the outputs then hold nothing of use.
bool interpret(Compiler *c, Function *f, const Arguments *arguments, const RunOptions *options);
