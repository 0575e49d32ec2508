// The IR: structured SSA. A function holds blocks of operations, an operation may hold blocks of
// its own, and a value is seen by all that follows it in its block, at any depth. A finished
// function is never changed: passes build a new one (rewrite.h). ops.def says what each operation
// takes and does.
#pragma once

#include "ir/ops.h"
#include "ir/scalar.h"

enum { MAX_GRID_AXES = 8, MAX_OPERANDS = 256, MAX_DEVICES = 1024, MAX_OPERATIONS = 1000000 };

typedef struct Op Op;
typedef struct Function Function;

typedef struct Value {
  const Type *type;
  int id;              // below its function's value_count, for side tables; -1 for a constant
  Op *op;              // whose result it is, or NULL
  Scalar constant;     // constants are scalars that belong to no function
  const char *name;    // from the source, or NULL; not unique
  struct Value **dims; // of a view or array: each length as an i64, constant unless DYNAMIC
} Value;

typedef VEC(Value *) ValueList;

typedef struct Block {
  ValueList params;
  VEC(Op *) ops;
  ValueList results;
} Block;

typedef enum Mode { MODE_NONE, MODE_IN, MODE_OUT, MODE_INOUT } Mode; // IN and OUT are bits

// AXIS_CORE is the first axis of a pipeline that is dealt out among the cores.
typedef enum AxisKind { AXIS_PARALLEL, AXIS_SEQUENTIAL, AXIS_CORE } AxisKind;

typedef struct Axis {
  const char *name;
  Loc loc;
  AxisKind kind;
  Value *length; // never negative; computed before the grid
  Value *index;  // seen by the maps and the step
} Axis;

// How each step sees one block of an array.
typedef struct Window {
  const char *name;
  Loc loc;
  Mode mode;
  Value *source; // a view: an operand, or in a pipeline any view in @hbm or @any
  Value *view;   // the block as the step sees it, in @vmem or @smem, without its dropped axes
  // For each axis of the source. A whole window has the source's lengths, which may be DYNAMIC.
  int64_t block[MAX_RANK];
  bool dropped[MAX_RANK];
  bool whole;     // declared with no `block`; its map gives zeros
  bool by_offset; // the map counts elements, not blocks
  Block *map;     // gives an i64 for each axis of the source
  Scalar pad;
  int buffers; // 0 for the default
} Window;

// Scratch of a kernel's header: it lasts along a chain.
typedef struct Scratch {
  Loc loc;
  Value *view;
} Scratch;

typedef struct Grid {
  VEC(Axis) axes;
  VEC(Window) windows;
  VEC(Scratch) scratch;
} Grid;

struct Op {
  OpCode code;
  Loc loc;
  ValueList args, results;
  IntList ints;
  const char *text;
  Block *regions[2];
  Grid *grid;
  Function *callee;
};

typedef struct Size {
  const char *name;
  Loc loc;
  Value *value;   // a constant when the size is static or fixed
  bool is_static; // it reached a place that needs a compile-time value
} Size;

typedef struct Param {
  const char *name;
  Loc loc;
  Value *value;
  Value *fallback; // the default, a constant; or NULL
} Param;

typedef enum SettingKind { SETTING_CONST, SETTING_TUNE, SETTING_TYPE } SettingKind;

// A const, tune or type of the header, as it was bound. Reports and extern calls read these.
typedef struct Setting {
  const char *name;
  SettingKind kind;
  Scalar value; // a type is its `elem`
} Setting;

typedef struct MeshAxis {
  const char *name;
  Loc loc;
  int64_t length;
  bool is_core;
  Value *index;
} MeshAxis;

typedef struct Operand {
  const char *name;
  Loc loc;
  Mode declared;
  // What is left of `declared` after pruning: a dead input loses MODE_IN, and a dead output loses
  // MODE_OUT unless it must still be written, as an extern kernel's is.
  Mode mode;
  bool dead_output;
  // In a program or extern kernel, an array: its contents at the call, so an `out` is never used.
  // In a kernel, a view of the whole array: in @smem for a table, in @hbm if declared so, else in
  // @any. It is reached through a window of the grid, or directly if it has none.
  Value *value;
} Operand;

// The figures of a cost report that hints and budgets can name.
typedef enum Figure {
  FIGURE_STEPS,
  FIGURE_FLOPS,
  FIGURE_DOT_FLOPS,
  FIGURE_VECTOR_FLOPS,
  FIGURE_REDUCE_FLOPS,
  FIGURE_TRANSCENDENTALS,
  FIGURE_BYTES_MIN,
  FIGURE_BYTES_ACCESSED,
  FIGURE_REMOTE_BYTES,
  FIGURE_VMEM,
  FIGURE_SMEM,
  FIGURE_CMEM,
  FIGURE_WORKSPACE_BYTES,
  FIGURE_COUNT
} Figure;

typedef struct Claim {
  Figure figure;
  Loc loc;
  Value *value; // an i64 of the header
} Claim;

typedef VEC(Claim) ClaimList;

// A `dce` rule: a program with the sizes, params and operands of its kernel, in which the outputs
// that it does not keep are dead.
typedef struct Rule {
  Loc loc;
  Function *program;
} Rule;

typedef enum FunctionKind {
  FUNCTION_KERNEL,
  FUNCTION_PROGRAM,
  FUNCTION_EXTERN,
  FUNCTION_MACHINE, // the host's loop level: only `body` is used, with params and results
} FunctionKind;

struct Function {
  FunctionKind kind;
  const char *name; // as reports show it; two bindings of one kernel share it
  Loc loc;
  int value_count;
  VEC(Size) sizes;
  VEC(Param) params;
  VEC(Setting) settings;
  VEC(MeshAxis) mesh;
  VEC(Operand) operands;
  // Scalar code over sizes and params that runs first: operand dimensions, REQUIREs, claims and
  // `workspace`. Dimensions use sizes alone. The body sees its values.
  Block *header;
  // A program's gives an array for each operand with MODE_OUT. An extern kernel's is empty.
  Block *body;
  ClaimList hints, budgets;
  VEC(Rule) rules;
  bool stands_in; // a program that reports look through: a rule, or a wrapper that a pass made

  // Of an extern kernel. `workspace` is the need that tuning recorded for the sizes, or the bound.
  const char *symbol, *query;
  Value *workspace, *workspace_bound;
};

static inline bool is_constant(const Value *value) { return value->id < 0; }
static inline int64_t constant_int(const Value *value) { return scalar_int(value->constant); }
static inline Value *op_arg(const Op *op, int index) { return op->args.items[index]; }
static inline Value *op_result(const Op *op) { return op->results.items[0]; }
static inline int64_t op_int(const Op *op, int index) { return op->ints.items[index]; }

// The parts of a SLICE or INSERT.
static inline Value *slice_start(const Op *op, int axis) { return op_arg(op, 1 + axis); }
static inline Value *slice_count(const Op *op, int axis) {
  return op_arg(op, 1 + op->ints.count + axis);
}

const char *figure_name(Figure figure);
// FIGURE_COUNT when there is none of that name.
Figure figure_named(const char *name);
const char *mode_name(Mode mode);
const char *axis_kind_name(AxisKind kind);
const char *setting_kind_name(SettingKind kind);
const char *function_kind_name(FunctionKind kind);
