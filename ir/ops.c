// Expands ops.def into the table that is looked up at run time.
#include "ir/ops.h"

#include "ir/support/text.h"

static const OpInfo table[OP_COUNT] = {
#define OP(id, name, rule, cost, unit, effects)                                                    \
  {name, RULE_##rule, COST_##cost, UNIT_##unit, EFFECTS_##effects},
#include "ir/ops.def"
#undef OP
};

const OpInfo *op_info(OpCode code) { return &table[code]; }

OpCode op_named(const char *name) {
  OpCode code = 0;
  while (code < OP_COUNT && !same_string(table[code].name, name)) code++;
  return code;
}

bool is_elementwise(OpCode code) { return table[code].rule <= RULE_BITCAST; }
