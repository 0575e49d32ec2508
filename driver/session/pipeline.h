// The road from an entry's source to the IR that a back end takes.
#pragma once

#include "driver/data/tensor.h"
#include "driver/session/session.h"

typedef struct Entry {
  Request request;
  ChoicePointList points;      // known even when compiling fails
  Function *whole;             // folded and proved
  Function *f;                 // also pruned
  Arguments arguments;         // for either of them, as far as the command line gives them
  Tensor *tensors;             // by operand; `data` is NULL for one that is not there
  const void **first_contents; // by operand: what an `inout` holds before each run
} Entry;

// What the command line asks of the entry. It reads the inputs that are named.
bool new_request(Session *s, const char *name, Request *request);
// The -D options.
DefineList command_line_defines(Session *s);

// False after an error, and when `checking` an entry whose static sizes have no value.
bool compile_request(Session *s, const Request *request, Entry *entry);
// Both of the above; it does not start once no more errors would be shown.
bool compile_entry(Session *s, const char *name, Entry *entry);

// On a TPU target, checks layout and capacity.
bool check_for_target(Session *s, const Entry *entry);
