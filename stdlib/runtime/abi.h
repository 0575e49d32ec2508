// What generated code and the runtime agree on. Both are in one product, so this may change from
// release to release. The compiler writes these records as rows of 8-byte fields.
#pragma once

#include "peak.h"

enum {
  PK_ALIGNMENT = 64, // of all that is in the workspace
  PK_MAX_RANK = 8,
  PK_MAX_THREADS = 1024,
  PK_FAULT_VALUES = 3,
};

// The item of a context's `reserved` by which pkc has the extern kernels' queries asked.
enum { PK_ASK_QUERIES = 1 };

// An argument, in the lowest bytes.
typedef union PkSlot {
  int64_t integer;
  void *pointer;
} PkSlot;

// Faults.

// Which check failed, with the numbers for its message.
typedef struct PkFailure {
  int64_t site;
  int64_t values[PK_FAULT_VALUES];
} PkFailure;

// A product's table of checks is an array of these, then the strings that they give the offsets of.
typedef struct PkSite {
  int32_t code, file, message;
  int32_t line, column, value_count;
} PkSite;

// The sites of the runtime's own checks, counted from PkEntry.first_site.
typedef enum PkEntrySite {
  PK_SITE_THREADS,
  PK_SITE_CPU,
  PK_SITE_TOO_LARGE,
  PK_SITE_WORKSPACE,
  PK_SITE_MEMORY,
  PK_SITE_NO_THREADS,
  PK_SITE_DEVICES,
  PK_SITE_OTHER_RELEASE,
  PK_SITE_OTHER_SIZES,
  PK_SITE_OTHER_KERNEL,
  PK_SITE_PEER,
  PK_SITE_PEER_STUCK,
  PK_ENTRY_SITES
} PkEntrySite;

// Entries.

// Bits that one register of CPUID must have.
typedef struct PkCpuWord {
  uint64_t leaf, subleaf, reg, bits;
} PkCpuWord;

// What the code needs of the CPU.
typedef struct PkCpu {
  uint64_t xcr0, hwcap;
  int64_t word_count;
  PkCpuWord words[];
} PkCpu;

// An operand of an entry that the call touches.
typedef struct PkOperand {
  int64_t slot, is_written;
  int64_t null_site, overlap_site;
} PkOperand;

// A stretch in which a buffer of the workspace is in use, both ends included. They come in order of
// `first`, and end in one whose buffer is -1. Buffers are numbered in order of birth.
typedef struct PkLifetime {
  int64_t buffer, first, last;
  int64_t next; // the position of the same buffer's next, or 0
} PkLifetime;

typedef struct PkCall PkCall;

// Arrays of `bytes` have an item for each buffer, then one for the threads' working memory.
typedef struct PkEntry {
  // Gives the most that a call with these sizes can need; 0 when every such call is refused.
  int (*measure)(const PkSlot *arguments, int64_t threads, int64_t *bytes);
  // Runs the program without its kernels: makes its checks, and raises `bytes` to what it needs.
  int (*check)(PkCall *call, int64_t *operand_bytes, int64_t *bytes);
  int (*run)(PkCall *call, char *workspace, const int64_t *offsets);
  const PkSite *(*sites)(void);
  const PkCpu *cpu;
  const PkOperand *operands;
  const PkLifetime *lifetimes;
  int64_t operand_count, buffer_count, size_count, first_site;
  int64_t devices; // 0 when its mesh has no device axis
  uint64_t key;    // differs between entries, so that devices can tell that they run the same one
} PkEntry;

// Folds a number into a key.
static inline uint64_t pk_mix(uint64_t key, uint64_t number) {
  key = (key ^ number) * 0x9e3779b97f4a7c15;
  return key ^ key >> 29;
}

// One call of an entry, on one device.
struct PkCall {
  const PkEntry *entry;
  const PkSlot *arguments;
  PkFailure failure;
  int64_t device_index;
  pk_context context;   // the caller's, with `threads` decided
  pk_context of_extern; // what the extern kernel that is running was given
  char *thread_memory;
  int64_t thread_memory_bytes;
  int64_t is_released; // the other devices know that the call has failed
};

int pk_run_entry(const PkEntry *entry, const pk_context *context, const PkSlot *arguments);
size_t pk_workspace_need(const PkEntry *entry, const pk_context *context, const PkSlot *sizes);
const pk_context *pk_extern_context(PkCall *call, void *workspace, int64_t bytes);

// Gives each buffer its offset, and returns the bytes of the whole workspace: the buffers, the
// threads' memory at `offsets[count]`, and room to align them. INT64_MAX when it is past that.
int64_t pk_lay_out(int64_t count, const PkLifetime *lifetimes, const int64_t *bytes,
                   int64_t *offsets);
int pk_default_threads(void);

// Kernels.

typedef struct PkGridSize {
  int64_t chains, steps_per_chain;
} PkGridSize;

typedef int (*PkMeasureGrid)(const PkSlot *frame, PkGridSize *size, PkFailure *failure);
// `resumes` says that `memory` is as this launch's last range on this thread left it.
typedef int (*PkRunChains)(const PkSlot *frame, char *memory, int64_t first, int64_t end,
                           PkFailure *failure, int64_t resumes);

// A frame ends in the operands' pointers, and then their byte counts.
typedef struct PkKernel {
  int64_t step_work, first_site;
  int64_t operand_slot, operand_count;
  int64_t size_count, devices, cores;
  int64_t core_slot;    // where the index of a `core` axis goes, or 0
  int64_t barrier_site; // the fault of a barrier semaphore that is left over
  uint64_t key;
  int64_t is_out[]; // by operand: whether a grid with no steps fills it with zeros
} PkKernel;

typedef struct PkLaunch {
  const PkKernel *kernel;
  PkMeasureGrid measure;
  PkRunChains run;
  int64_t memory_bytes; // of one thread
} PkLaunch;

int pk_launch(PkCall *call, const PkLaunch *launch, const PkSlot *frame);
int pk_launch_on_mesh(PkCall *call, const PkLaunch *launch, const PkSlot *frame);

// Copies.

// Strides count bytes.
typedef struct PkAxis {
  int64_t length, to_stride, from_stride;
} PkAxis;

// Each position holds a run of `run_bytes` that is dense on both sides.
typedef struct PkShape {
  int64_t run_bytes, rank;
  PkAxis axes[PK_MAX_RANK];
} PkShape;

// Makes the runs as long and the axes as few as can be. Gives the bytes that it covers.
int64_t pk_simplify(PkShape *shape);
// Gives the bytes that it copied.
int64_t pk_copy(char *to, const char *from, PkShape *shape);
void pk_move(char *to, const char *from, int64_t bytes);
void pk_zero(char *to, int64_t bytes);

// Semaphores. `core` is the first slot of the frame: NULL in a kernel with no mesh.

typedef struct PkCore PkCore;
typedef _Atomic int64_t PkSemaphore;

void pk_signal(PkSemaphore *semaphore, int64_t count);
// When it fails, `held` is what the semaphore held.
int pk_wait(PkCore *core, PkSemaphore *semaphore, int64_t count, int64_t *held);
int pk_read_semaphore(PkCore *core, PkSemaphore *semaphore, int64_t *value);
// Returns when something has landed on the core since this last returned.
int pk_await_arrival(PkCore *core);
void pk_signal_remote(PkCore *core, PkSemaphore *semaphore, int64_t count, int64_t to);
void pk_copy_remote(PkCore *core, char *to, const char *from, PkShape *shape, PkSemaphore *sent,
                    PkSemaphore *received, int64_t device);
PkSemaphore *pk_barrier_semaphore(PkCore *core);
// Says that this core's semaphores are set to 0. What talks to other cores does so if need be.
void pk_enter(PkCore *core);
// Ends the kernel on this core, and returns when it has ended on all.
int pk_leave(PkCore *core);
// The first of the semaphores that is not 0, or 0.
int64_t pk_left_over(PkSemaphore *semaphores, int64_t count);

// Printing.

typedef enum PkPrinted { PK_TEXT, PK_BOOL, PK_SIGNED, PK_UNSIGNED, PK_FLOAT } PkPrinted;

// Text, or a dense tile; a scalar has rank 0.
typedef struct PkFormat {
  int64_t kind, item_bytes;
  int64_t fraction_bits; // of a float
  int64_t rank, dims[PK_MAX_RANK];
} PkFormat;

typedef struct PkPiece {
  const char *data;
  const PkFormat *format;
} PkPiece;

void pk_print(const PkPiece *pieces, int64_t count);
