// A call of an entry: every check that comes before the first write, then the workspace, then the
// entry's own code.
#include "call.h"

#include "cpu.h"
#include "mesh.h"

// Up to this size malloc soon learns to keep a freed block. A larger one is mapped afresh by each
// call, so it is worth huge pages, which take 512 times fewer faults.
enum { KEPT_BY_MALLOC = 32 << 20, HUGE_PAGE = 2 << 20 };

typedef struct Workspace {
  char *start; // aligned
  void *allocation;
  int64_t *offsets;
} Workspace;

static char *align_up(void *pointer, uintptr_t alignment) {
  return (char *)pointer + (-(uintptr_t)pointer & (alignment - 1));
}

static int64_t thread_count(const pk_context *context) {
  if (!context || !context->threads) return pk_default_threads();
  return pk_min(context->threads, PK_MAX_THREADS);
}

static bool overlap(const void *a, int64_t a_bytes, const void *b, int64_t b_bytes) {
  if (!a_bytes || !b_bytes) return false;
  return (uintptr_t)a - (uintptr_t)b < (uintptr_t)b_bytes ||
         (uintptr_t)b - (uintptr_t)a < (uintptr_t)a_bytes;
}

static int refuse(PkCall *call, int64_t site) {
  call->failure.site = site;
  return PK_ERR_ARGUMENT;
}

static int check_pointers(PkCall *call, const int64_t *bytes) {
  const PkOperand *operands = call->entry->operands;
  int64_t count = call->entry->operand_count;
  for (int64_t i = 0; i < count; i++)
    if (bytes[i] && !call->arguments[operands[i].slot].pointer)
      return refuse(call, operands[i].null_site);
  for (int64_t i = 0; i < count; i++) {
    if (!operands[i].is_written) continue;
    const void *output = call->arguments[operands[i].slot].pointer;
    for (int64_t j = 0; j < count; j++)
      if (j != i && overlap(output, bytes[i], call->arguments[operands[j].slot].pointer, bytes[j]))
        return refuse(call, operands[i].overlap_site);
  }
  return PK_OK;
}

static int allocate(PkCall *call, Workspace *workspace, int64_t bytes) {
  char *memory = workspace->allocation = malloc((size_t)bytes);
  if (!memory) return pk_fail(call, PK_ERR_MEMORY, PK_SITE_MEMORY, bytes, 0);
  if (bytes > KEPT_BY_MALLOC)
    madvise(align_up(memory, HUGE_PAGE), (size_t)(bytes / HUGE_PAGE - 1) * HUGE_PAGE,
            MADV_HUGEPAGE);
  workspace->start = align_up(memory, PK_ALIGNMENT);
  return PK_OK;
}

// Whether any item had to be raised.
static bool raise_to(int64_t *bytes, const int64_t *least, int64_t count) {
  bool raised = false;
  for (int64_t i = 0; i < count; i++) {
    raised |= least[i] > bytes[i];
    bytes[i] = pk_max(bytes[i], least[i]);
  }
  return raised;
}

// `needed` is what this very call uses. It passes what was promised for the sizes only when a
// param with no bound decides an array's length, and then the call allocates if it has to.
static int find_workspace(PkCall *call, Workspace *workspace, const int64_t *needed) {
  const PkEntry *entry = call->entry;
  const pk_context *context = &call->context;
  int64_t count = entry->buffer_count, bytes[count + 1];
  entry->measure(call->arguments, context->threads, bytes);
  int64_t promised = pk_lay_out(count, entry->lifetimes, bytes, workspace->offsets);
  int64_t total = promised;
  if (raise_to(bytes, needed, count + 1))
    total = pk_lay_out(count, entry->lifetimes, bytes, workspace->offsets);
  if (total == INT64_MAX) return pk_fail(call, PK_ERR_ARGUMENT, PK_SITE_TOO_LARGE, 0, 0);
  call->thread_memory_bytes = bytes[count];

  size_t given = context->workspace ? context->workspace_bytes : 0;
  if (context->workspace && given < (size_t)promised)
    return pk_fail(call, PK_ERR_WORKSPACE, PK_SITE_WORKSPACE, (int64_t)given, promised);
  if (given < (size_t)total) return allocate(call, workspace, total);
  // Even an empty workspace gets an address, as offsets are added to it.
  workspace->start = total ? align_up(context->workspace, PK_ALIGNMENT) : (char *)workspace;
  return PK_OK;
}

static int prepare(PkCall *call, Workspace *workspace) {
  const PkEntry *entry = call->entry;
  if (!pk_cpu_suffices(entry->cpu)) return pk_fail(call, PK_ERR_CPU, PK_SITE_CPU, 0, 0);
  if (call->context.threads < 0)
    return pk_fail(call, PK_ERR_ARGUMENT, PK_SITE_THREADS, call->context.threads, 0);
  const pk_device *device = call->context.device;
  int64_t devices = device ? device->count : 1;
  if (entry->devices && devices != entry->devices)
    return pk_fail(call, PK_ERR_ARGUMENT, PK_SITE_DEVICES, entry->devices, device ? devices : 0);
  call->device_index = device ? device->index : 0;

  int64_t operand_bytes[entry->operand_count + 1], needed[entry->buffer_count + 1];
  memset(needed, 0, sizeof needed);
  int status = entry->check(call, operand_bytes, needed);
  if (status == PK_OK) status = check_pointers(call, operand_bytes);
  return status == PK_OK ? find_workspace(call, workspace, needed) : status;
}

static int prepare_and_run(PkCall *call, Workspace *workspace) {
  const PkEntry *entry = call->entry;
  int status = prepare(call, workspace);
  uint64_t key = pk_mix_sizes(entry->key, call->arguments, entry->size_count);
  status = pk_agree(call, key, status, PK_SITE_OTHER_SIZES, NULL);
  if (status != PK_OK) return status;
  call->thread_memory = workspace->start + workspace->offsets[entry->buffer_count];
  status = entry->run(call, workspace->start, workspace->offsets);
  return pk_agree(call, ~key, status, PK_SITE_OTHER_KERNEL, NULL);
}

PK_OUTLINED int pk_run_entry(const PkEntry *entry, const pk_context *context,
                             const PkSlot *arguments) {
  PkCall call = {.entry = entry, .arguments = arguments};
  if (context) call.context = *context;
  call.context.threads = (int32_t)thread_count(context);
  if (!entry->devices) call.context.device = NULL;
  int64_t offsets[entry->buffer_count + 1];
  Workspace workspace = {.offsets = offsets};

  uint64_t mode = pk_use_default_float_mode();
  int status = prepare_and_run(&call, &workspace);
  pk_restore_float_mode(mode);
  free(workspace.allocation);
  if (status != PK_OK && PK_FAULT(call.context))
    pk_describe_failure(entry->sites(), &call.failure, PK_FAULT(call.context));
  return status;
}

PK_OUTLINED size_t pk_workspace_need(const PkEntry *entry, const pk_context *context,
                                     const PkSlot *sizes) {
  int64_t count = entry->buffer_count, threads = thread_count(context);
  int64_t bytes[count + 1], offsets[count + 1];
  uint64_t mode = pk_use_default_float_mode();
  bool accepted = threads > 0 && entry->measure(sizes, threads, bytes);
  pk_restore_float_mode(mode);
  int64_t total = accepted ? pk_lay_out(count, entry->lifetimes, bytes, offsets) : INT64_MAX;
  return total == INT64_MAX ? SIZE_MAX : (size_t)total;
}

PK_OUTLINED const pk_context *pk_extern_context(PkCall *call, void *workspace, int64_t bytes) {
  call->of_extern = (pk_context){.threads = call->context.threads,
                                 .workspace = bytes ? workspace : NULL,
                                 .workspace_bytes = (size_t)bytes,
                                 .device = call->context.device};
  return &call->of_extern;
}
