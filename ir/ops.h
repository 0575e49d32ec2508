// The table of operations (ops.def), as an enum and a look-up.
#pragma once

#include <stdbool.h>

typedef enum OpCode {
#define OP(id, name, rule, cost, unit, effects) OP_##id,
#include "ir/ops.def"
#undef OP
  OP_COUNT
} OpCode;

// What the verifier checks of an operation's types. The element-wise rules come first.
typedef enum TypeRule {
  RULE_UNARY_NUMERIC,
  RULE_UNARY_FLOAT,
  RULE_UNARY_BITS,
  RULE_BINARY_NUMERIC,
  RULE_BINARY_INTEGER,
  RULE_BINARY_FLOAT,
  RULE_BINARY_BITS,
  RULE_COMPARE,
  RULE_TEST_FLOAT,
  RULE_SELECT,
  RULE_CONVERT,
  RULE_BITCAST,
  RULE_REDUCE,
  RULE_ALONG_AXIS,
  RULE_DOT,
  RULE_BROADCAST,
  RULE_IOTA,
  RULE_TRANSPOSE,
  RULE_RESHAPE,
  RULE_CONCAT,
  RULE_REPEAT,
  RULE_ROLL,
  RULE_GATHER,
  RULE_REPACK,
  RULE_SLICE,
  RULE_INSERT,
  RULE_LOAD,
  RULE_STORE,
  RULE_SCRATCH,
  RULE_ONE_VIEW,
  RULE_ONE_INDEX,
  RULE_NOTHING,
  RULE_PRNG_SEED,
  RULE_PRNG_BITS,
  RULE_IF,
  RULE_FOR,
  RULE_WHILE,
  RULE_GRID,
  RULE_CHECK,
  RULE_PRINT,
  RULE_COPY,
  RULE_WAIT_BYTES,
  RULE_SEMAPHORE,
  RULE_SEM_READ,
  RULE_BARRIER_SEM,
  RULE_DEVICE,
  RULE_CALL,
  RULE_NEW_ARRAY,
  RULE_MACHINE, // see machine_rules.h
} TypeRule;

// Which figure of a cost report a tile operation adds to. Scalars cost nothing.
typedef enum CostClass {
  COST_FREE,
  COST_VECTOR,
  COST_TRANSCENDENTAL,
  COST_REDUCE,
  COST_DOT
} CostClass;

// Where a TPU runs it on tiles. On scalars and views alone it is UNIT_SCALAR, but for copies.
typedef enum Unit {
  UNIT_SCALAR,
  UNIT_VECTOR,
  UNIT_TRANSCENDENTAL,
  UNIT_CROSS_LANE,
  UNIT_MATRIX,
  UNIT_DMA
} Unit;

typedef enum Effects {
  EFFECTS_PURE,     // may go when unused, even if it would have faulted
  EFFECTS_READS,    // likewise, but may not cross a write
  EFFECTS_WRITES,   // needed as long as the memory is
  EFFECTS_OBSERVED, // takes effect in any call that is not removed
  EFFECTS_TALKS,    // keeps even a call with no live outputs
  EFFECTS_NESTED,   // those of its regions or callee
} Effects;

typedef struct OpInfo {
  const char *name;
  TypeRule rule;
  CostClass cost;
  Unit unit;
  Effects effects;
} OpInfo;

const OpInfo *op_info(OpCode code);
// OP_COUNT when there is none of that name.
OpCode op_named(const char *name);
bool is_elementwise(OpCode code);
