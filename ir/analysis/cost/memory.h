// The memory plan: where each buffer of an entry lies, and the peak in each space. There is a plan
// for each path of calls, since pins change what a callee needs.
#pragma once

#include "ir/eval/arguments.h"

// A TPU register holds SUBLANES rows of LANES words.
enum { SUBLANES = 8, LANES = 128, WORD_BYTES = 4 };

typedef enum BufferKind {
  BUFFER_BLOCK,
  BUFFER_TABLE,
  BUFFER_SCRATCH,
  BUFFER_ARRAY,     // of a program: pinned, or an intermediate in HBM
  BUFFER_WORKSPACE, // of an extern kernel
} BufferKind;

typedef struct Buffer {
  BufferKind kind;
  const char *name;
  Loc loc;
  const Value *value;   // a window's view, a table, scratch or an array
  const Window *window; // of a block
  Space space;
  Elem elem;
  int rank;                                 // a block's `_` axes are kept, with length 1
  int64_t dims[MAX_RANK], padded[MAX_RANK]; // DYNAMIC where a size has no value
  int64_t array_dims[MAX_RANK];             // of what a block is cut from
  int copies;      // 0 for a block or table of an array that is pinned in the same space
  int64_t bytes;   // of one copy, padded; 0 if a size has no value; INT64_MAX when past that
  int64_t offset;  // of the first copy, from the start of the space; the others follow it
  int first, last; // when it is live, in its function's own order
  bool is_at_peak; // whether it is live when its plan needs the most of that space
} Buffer;

// Where a function finds an operand.
typedef struct OperandHome {
  Space given;  // where the caller keeps it: SPACE_HBM unless pinned
  Space pinned; // where the function works on it
  // Whether a program copies it from `given` to `pinned` at its start, and back at its end.
  bool copied_in, copied_out;
  int64_t bytes; // 0 if it is dead, or a size has no value
} OperandHome;

typedef struct MemoryPlan {
  const Function *f;
  const Op *call;      // NULL for the entry
  Arguments arguments; // as far as they are known
  OperandHome *operands;
  VEC(Buffer) buffers; // semaphores take no space, and are not listed
  // Peaks by Space, with the callers' pinned arrays. HBM's is the workspace: operands are apart.
  int64_t peak[SPACE_COUNT];
  int64_t inherited[SPACE_COUNT];                  // the callers' part of each
  const struct MemoryPlan *peak_call[SPACE_COUNT]; // the call in which each is reached, or NULL
  bool incomplete[SPACE_COUNT];                    // a size with no value is missing from that peak
  int64_t workspace_bound;        // the peak in HBM with each extern kernel at its declared bound
  int64_t operand_bytes;          // of the operands that are live, or must be written
  int64_t temporaries;            // the peak of the live tiles
  VEC(struct MemoryPlan *) calls; // in order
  Space *homes;                   // of a program's arrays, by id
  Map found;                      // for the look-ups below
} MemoryPlan;

// With `padded`, by a TPU's rules. Gives NULL after [limit], if the calls are too many to list.
MemoryPlan *plan_memory(Compiler *c, const Function *f, const Arguments *arguments, bool padded);

const MemoryPlan *call_plan(const MemoryPlan *caller, const Op *call);
// NULL for a semaphore, an operand in @hbm or @any, or an array with no storage of its own.
const Buffer *find_buffer(const MemoryPlan *plan, const Value *value);
// Where a kernel's view or a program's array lies; never SPACE_ANY.
Space home_space(const MemoryPlan *plan, Value *value);

typedef VEC(const Buffer *) BufferList;
// What the plan and its calls hold at the peak of a space, largest first, but for blocks with no
// copies.
BufferList buffers_at_peak(Arena *arena, const MemoryPlan *plan, Space space);

// Sets `padded` and `bytes` from the buffer's space, type and `dims`.
void size_buffer(Buffer *buffer, bool padded);
// Of all its copies; INT64_MAX when past that.
int64_t buffer_total(const Buffer *buffer);
int vmem_elem_bytes(Elem elem);
const char *buffer_kind_name(BufferKind kind);
// `2 x bf16[100, 64], padded to [104, 128]`
const char *buffer_shape_text(Arena *arena, const Buffer *buffer);
// Adds a note for each of the largest buffers at the peak of a space.
void note_buffers(Arena *arena, Diagnostic *diagnostic, const MemoryPlan *plan, Space space);
