// Calls a loaded entry as a C program would, with a thread for each device of a mesh.
#include "backend/host/load.h"

#include "stdlib/runtime/threads.h"

#include <stdlib.h>

// Notes them, and says whether they differ from those of the call before.
static bool has_new_sizes(HostEntry *entry, const Arguments *arguments, int threads) {
  bool is_new = threads != entry->threads;
  for (int i = 0; i < entry->f->sizes.count; i++) {
    is_new |= entry->sizes[i].value.bits != arguments->sizes[i].value.bits;
    entry->sizes[i] = arguments->sizes[i];
  }
  entry->threads = threads;
  return is_new;
}

static void fill_slots(const HostEntry *entry, const Arguments *arguments, int64_t device) {
  const Signature *signature = &entry->signature;
  PkSlot *slots = entry->callers[device].slots;
  for (int i = 0; i < entry->f->sizes.count; i++)
    if (signature->sizes[i] >= 0)
      slots[signature->sizes[i]].integer = scalar_int(arguments->sizes[i].value);
  for (int i = 0; i < entry->f->params.count; i++)
    slots[signature->params[i]].integer = (int64_t)arguments->params[i].value.bits;
  for (int i = 0; i < entry->f->operands.count; i++) {
    const Array *array = &arguments->operands[i];
    if (signature->operands[i] >= 0)
      slots[signature->operands[i]].pointer =
          array->data ? (char *)array->data + device * array_bytes(array) : NULL;
  }
}

void prepare_callers(HostEntry *entry, const Arguments *arguments, int threads, int64_t first,
                     int64_t end) {
  bool is_new = has_new_sizes(entry, arguments, threads);
  int64_t bytes = 0;
  if (is_new) planned_bytes(entry->compiled.plans.items[0], arguments, threads, &bytes);
  for (int64_t device = first; device < end; device++) {
    Caller *caller = &entry->callers[device];
    fill_slots(entry, arguments, device);
    PK_FAULT(caller->context) = &caller->fault;
    caller->context.reserved[PK_ASK_QUERIES] = is_new ? caller : NULL;
    if (!is_new) continue;
    // With no workspace, the call finds out for itself what is wrong, and says so.
    free(caller->context.workspace);
    caller->context.workspace = bytes && bytes < INT64_MAX ? malloc((size_t)bytes) : NULL;
    caller->context.workspace_bytes = (size_t)bytes;
    caller->context.threads = threads;
  }
}

void run_caller(const HostEntry *entry, Caller *caller) {
  caller->status = entry->call(&caller->context, caller->slots);
}

bool report_outcome(Compiler *c, const HostEntry *entry, int64_t device) {
  const Caller *caller = &entry->callers[device];
  if (caller->status == PK_OK) return true;
  const FaultSite *site = &entry->compiled.emitter->sites.items[caller->fault.site];
  const char *message = site->value_count ? caller->fault.message : site->message;
  if (device_count(entry->f) > 1)
    report_error(c->diagnostics, site->code, site->loc, "on device %lld: %s", (long long)device,
                 message);
  else
    report_error(c->diagnostics, site->code, site->loc, "%s", message);
  return false;
}

// Rather than only having heard of another device's.
static bool has_own_fault(const HostEntry *entry, const Caller *caller) {
  int site = caller->fault.site - entry->compiled.emitter->first_entry_site;
  return caller->status != PK_OK && site != PK_SITE_PEER && site != PK_SITE_PEER_STUCK;
}

static void run_device(void *argument, int64_t device) {
  HostEntry *entry = argument;
  entry->callers[device].context.device = entry->thread_devices[device];
  run_caller(entry, &entry->callers[device]);
}

static bool run_devices(Compiler *c, HostEntry *entry, int64_t count) {
  if ((entry->thread_devices[0] || pk_mesh_threads((int)count, entry->thread_devices) == PK_OK) &&
      pk_run_together(count, 0, run_device, entry))
    return true;
  report_error(c->diagnostics, CODE_LIMIT, entry->f->loc,
               "the system refuses a thread for each of %lld devices", (long long)count);
  return false;
}

bool call_host_entry(Compiler *c, HostEntry *entry, const Arguments *arguments, int threads) {
  int64_t devices = device_count(entry->f);
  if (!threads) threads = pk_default_threads();
  prepare_callers(entry, arguments, (int)pk_max(threads / devices, 1), 0, devices);
  if (devices == 1)
    run_caller(entry, entry->callers);
  else if (!run_devices(c, entry, devices))
    return false;
  int64_t device = 0;
  while (device < devices - 1 && !has_own_fault(entry, &entry->callers[device])) device++;
  return report_outcome(c, entry, device);
}
