// An entry that is loaded into this process, and one device's call of it.
#pragma once

#include "backend/host/build.h"

typedef struct Caller {
  pk_context context; // keeps its workspace from call to call
  PkSlot *slots;
  int status;
  pk_fault fault;
} Caller;

struct HostEntry {
  const Function *f;
  Compiled compiled;
  Signature signature;
  Jit *jit;
  int (*call)(const pk_context *context, const PkSlot *arguments);
  Caller *callers; // by device
  pk_device **thread_devices;
  // What the workspaces were made for.
  Given *sizes;
  int threads;
};

// Readies the callers of the devices `first` to `end` for these arguments.
void prepare_callers(HostEntry *entry, const Arguments *arguments, int threads, int64_t first,
                     int64_t end);
void run_caller(const HostEntry *entry, Caller *caller);
// Reports the fault of the caller of that device, if it has one. True if it has none.
bool report_outcome(Compiler *c, const HostEntry *entry, int64_t device);
