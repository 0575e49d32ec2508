// Reads printed IR, in the order that printer.c writes it. The verifier then checks its sense.
#include "ir/reader.h"

#include "ir/builder.h"
#include "ir/scanner.h"
#include "ir/verifier.h"

#include <limits.h>

enum { MAX_NESTING = 100000 };

typedef struct Reader {
  Scanner s;
  Builder b;
  FunctionList functions;
  ValueList values;     // of the function being read, by number
  const Source *source; // of the last place
  int depth;
} Reader;

#define PUSH(r, vec, ...) VEC_PUSH((r)->b.c->arena, vec, __VA_ARGS__)

static Loc read_position(Reader *r) {
  if (scan_peek(&r->s) == '"') {
    Source *source = NEW(r->b.c->arena, Source);
    source->path = scan_string(&r->s);
    r->source = source;
  }
  Loc loc = {.source = r->source, .line = (int)scan_int(&r->s, 0, INT_MAX)};
  scan_expect(&r->s, ":");
  loc.column = (int)scan_int(&r->s, 0, INT_MAX);
  scan_expect(&r->s, "+");
  loc.width = (int)scan_int(&r->s, 0, INT_MAX);
  return loc;
}

static Loc read_place(Reader *r) {
  if (!scan_accept(&r->s, "at")) return NO_LOC;
  Loc loc = read_position(r);
  for (Loc *inner = &loc; scan_accept(&r->s, "from");) {
    Loc *caller = NEW(r->b.c->arena, Loc);
    *caller = read_position(r);
    inner->caller = caller;
    inner = caller;
  }
  return loc;
}

static Value *read_value(Reader *r) {
  if (!scan_accept(&r->s, "%")) return constant(r->b.c, scan_scalar(&r->s));
  int64_t number = scan_int(&r->s, 0, r->values.count - 1);
  return r->s.failed ? index_constant(r->b.c, 0) : r->values.items[number];
}

static Value *read_shaped(Reader *r, Elem elem) {
  Value *dims[MAX_RANK] = {0};
  int64_t lengths[MAX_RANK] = {0};
  int rank = 0;
  for (; rank < MAX_RANK && (rank ? scan_accept(&r->s, ",") : scan_peek(&r->s) != ']'); rank++) {
    dims[rank] = read_value(r);
    lengths[rank] = constant_int(dims[rank]);
  }
  scan_expect(&r->s, "]");
  if (!scan_accept(&r->s, "@"))
    return new_value(&r->b, tile_type(r->b.c, elem, rank, lengths), NULL);
  if (scan_accept(&r->s, "array")) return new_shaped_value(&r->b, elem, SPACE_NONE, rank, dims);
  Space space = space_named(scan_word(&r->s));
  if (space == SPACE_NONE) scan_fail(&r->s, "a memory space");
  return new_shaped_value(&r->b, elem, space, rank, dims);
}

static Value *read_definition(Reader *r) {
  scan_expect(&r->s, "%");
  scan_int(&r->s, r->values.count, r->values.count);
  const char *name = scan_peek(&r->s) == '"' ? scan_string(&r->s) : NULL;
  scan_expect(&r->s, ":");
  Elem elem = scan_elem(&r->s);
  Value *value = NULL;
  if (scan_accept(&r->s, "<")) {
    value = new_value(&r->b, vector_type(r->b.c, elem, scan_int(&r->s, 1, INT_MAX)), NULL);
    scan_expect(&r->s, ">");
  } else {
    value = scan_accept(&r->s, "[") ? read_shaped(r, elem)
                                    : new_value(&r->b, scalar_type(r->b.c, elem), NULL);
  }
  value->name = name;
  PUSH(r, r->values, value);
  return value;
}

static ValueList read_list(Reader *r, Value *(*read_item)(Reader *)) {
  ValueList list = {0};
  do PUSH(r, list, read_item(r));
  while (scan_accept(&r->s, ","));
  return list;
}

static Function *read_function_number(Reader *r) {
  scan_expect(&r->s, "@");
  int64_t number = scan_int(&r->s, 0, r->functions.count - 1);
  return r->s.failed ? NULL : r->functions.items[number];
}

static Mode read_mode(Reader *r) {
  for (Mode mode = MODE_IN; mode <= MODE_INOUT; mode++)
    if (scan_accept(&r->s, mode_name(mode))) return mode;
  scan_expect(&r->s, mode_name(MODE_NONE));
  return MODE_NONE;
}

static Block *read_block(Reader *r);

static Axis read_axis(Reader *r) {
  Axis axis = {.name = scan_string(&r->s)};
  axis.loc = read_place(r);
  while (axis.kind < AXIS_CORE && !scan_accept(&r->s, axis_kind_name(axis.kind))) axis.kind++;
  if (axis.kind == AXIS_CORE) scan_expect(&r->s, axis_kind_name(AXIS_CORE));
  axis.index = read_definition(r);
  scan_expect(&r->s, "below");
  axis.length = read_value(r);
  return axis;
}

static Window read_window(Reader *r) {
  Window window = {.name = scan_string(&r->s)};
  window.loc = read_place(r);
  window.mode = read_mode(r);
  window.source = read_value(r);
  scan_expect(&r->s, "[");
  for (int axis = 0; axis < window.source->type->rank; axis++) {
    if (axis) scan_expect(&r->s, ",");
    window.dropped[axis] = scan_accept(&r->s, "_");
    window.block[axis] = window.dropped[axis] ? 1 : scan_int(&r->s, DYNAMIC, INT64_MAX);
  }
  scan_expect(&r->s, "]");
  window.whole = scan_accept(&r->s, "whole");
  window.by_offset = scan_accept(&r->s, "offset");
  if (!window.whole && !window.by_offset) scan_expect(&r->s, "blocks");
  scan_expect(&r->s, "buffers");
  window.buffers = (int)scan_int(&r->s, 0, INT_MAX);
  scan_expect(&r->s, "pad");
  window.pad = scan_scalar(&r->s);
  scan_expect(&r->s, "as");
  window.view = read_definition(r);
  window.map = read_block(r);
  return window;
}

static Grid *read_grid(Reader *r) {
  Grid *grid = NEW(r->b.c->arena, Grid);
  while (scan_accept(&r->s, "axis")) PUSH(r, grid->axes, read_axis(r));
  while (scan_accept(&r->s, "window")) PUSH(r, grid->windows, read_window(r));
  while (scan_accept(&r->s, "keep")) {
    Loc loc = read_place(r);
    PUSH(r, grid->scratch, (Scratch){loc, read_definition(r)});
  }
  scan_expect(&r->s, "step");
  return grid;
}

static Op *read_op(Reader *r) {
  Op *op = NEW(r->b.c->arena, Op);
  if (scan_peek(&r->s) == '%') {
    op->results = read_list(r, read_definition);
    VEC_EACH (result, op->results) (*result)->op = op;
    scan_expect(&r->s, "=");
  }
  op->code = op_named(scan_word(&r->s));
  if (op->code == OP_COUNT) scan_fail(&r->s, "an operation");
  scan_expect(&r->s, "(");
  if (scan_peek(&r->s) != ')') op->args = read_list(r, read_value);
  scan_expect(&r->s, ")");
  if (scan_accept(&r->s, "[")) {
    do PUSH(r, op->ints, scan_int(&r->s, INT64_MIN, INT64_MAX));
    while (scan_accept(&r->s, ","));
    scan_expect(&r->s, "]");
  }
  if (scan_peek(&r->s) == '"') op->text = scan_string(&r->s);
  if (op->code == OP_CALL) op->callee = read_function_number(r);
  op->loc = read_place(r);
  if (op->code == OP_GRID || op->code == OP_PIPELINE) op->grid = read_grid(r);
  for (int i = 0; i < 2 && scan_peek(&r->s) == '{'; i++) op->regions[i] = read_block(r);
  return op;
}

static Block *read_block(Reader *r) {
  Block *block = new_block(r->b.c);
  if (++r->depth > MAX_NESTING) scan_fail(&r->s, "less nesting");
  scan_expect(&r->s, "{");
  if (scan_accept(&r->s, "take")) block->params = read_list(r, read_definition);
  while (!r->s.failed && scan_peek(&r->s) != '}' && !block->results.count) {
    if (scan_accept(&r->s, "give"))
      block->results = read_list(r, read_value);
    else
      PUSH(r, block->ops, read_op(r));
  }
  scan_expect(&r->s, "}");
  r->depth--;
  return block;
}

// Takes `word "name" at place` if it comes next.
static bool accept_item(Reader *r, const char *word, const char **name, Loc *loc) {
  if (!scan_accept(&r->s, word)) return false;
  *name = scan_string(&r->s);
  *loc = read_place(r);
  return true;
}

static bool read_setting(Reader *r, Function *f) {
  Loc loc = NO_LOC;
  for (Setting setting = {0}; setting.kind <= SETTING_TYPE; setting.kind++) {
    if (!accept_item(r, setting_kind_name(setting.kind), &setting.name, &loc)) continue;
    setting.value =
        setting.kind == SETTING_TYPE ? (Scalar){scan_elem(&r->s), 0} : scan_scalar(&r->s);
    PUSH(r, f->settings, setting);
    return true;
  }
  return false;
}

static void read_scalar_inputs(Reader *r, Function *f) {
  for (Size size; accept_item(r, "size", &size.name, &size.loc);) {
    size.is_static = scan_accept(&r->s, "static");
    size.value = scan_peek(&r->s) == '%' ? read_definition(r) : read_value(r);
    PUSH(r, f->sizes, size);
  }
  for (Param param; accept_item(r, "param", &param.name, &param.loc);) {
    param.value = read_definition(r);
    param.fallback = scan_accept(&r->s, "default") ? read_value(r) : NULL;
    PUSH(r, f->params, param);
  }
  while (read_setting(r, f)) continue;
  for (MeshAxis axis; accept_item(r, "mesh", &axis.name, &axis.loc);) {
    axis.is_core = scan_accept(&r->s, "core");
    axis.index = read_definition(r);
    scan_expect(&r->s, "below");
    axis.length = scan_int(&r->s, 1, MAX_DEVICES);
    PUSH(r, f->mesh, axis);
  }
}

static ClaimList read_claims(Reader *r, const char *word) {
  ClaimList claims = {0};
  const char *name = NULL;
  for (Claim claim; accept_item(r, word, &name, &claim.loc);) {
    claim.figure = figure_named(name);
    if (claim.figure == FIGURE_COUNT) scan_fail(&r->s, "a figure of the cost report");
    claim.value = read_value(r);
    PUSH(r, claims, claim);
  }
  return claims;
}

static void read_signature(Reader *r, Function *f) {
  read_scalar_inputs(r, f);
  scan_expect(&r->s, "header");
  f->header = read_block(r);
  for (Operand operand; accept_item(r, "operand", &operand.name, &operand.loc);) {
    operand.declared = read_mode(r);
    scan_expect(&r->s, "now");
    operand.mode = read_mode(r);
    operand.dead_output = scan_accept(&r->s, "dead");
    operand.value = read_definition(r);
    PUSH(r, f->operands, operand);
  }
  f->hints = read_claims(r, "hint");
  f->budgets = read_claims(r, "budget");
  while (scan_accept(&r->s, "rule")) {
    Loc loc = read_place(r);
    scan_expect(&r->s, "is");
    PUSH(r, f->rules, (Rule){loc, read_function_number(r)});
  }
  if (scan_accept(&r->s, "symbol")) f->symbol = scan_string(&r->s);
  if (scan_accept(&r->s, "query")) f->query = scan_string(&r->s);
  if (scan_accept(&r->s, "workspace")) f->workspace = read_value(r);
  if (scan_accept(&r->s, "bound")) f->workspace_bound = read_value(r);
}

static void read_function(Reader *r) {
  FunctionKind kind = FUNCTION_KERNEL;
  while (kind < FUNCTION_MACHINE && !scan_accept(&r->s, function_kind_name(kind))) kind++;
  if (kind == FUNCTION_MACHINE && !scan_accept(&r->s, function_kind_name(kind)))
    scan_fail(&r->s, "a function");
  scan_expect(&r->s, "@");
  scan_int(&r->s, r->functions.count, r->functions.count);
  Function *f = r->b.f = new_function(r->b.c, kind, scan_string(&r->s), NO_LOC);
  r->values.count = 0;
  f->loc = read_place(r);
  f->stands_in = scan_accept(&r->s, "stands_in");
  if (kind != FUNCTION_MACHINE) read_signature(r, f);
  scan_expect(&r->s, "body");
  f->body = read_block(r);
  PUSH(r, r->functions, f);
}

bool read_ir(Compiler *c, const Source *source, FunctionList *entries) {
  Reader r = {.s = {c, source, source->text, false}, .b = {.c = c}};
  while (scan_peek(&r.s)) {
    if (!scan_accept(&r.s, "entry")) {
      read_function(&r);
      continue;
    }
    Function *entry = read_function_number(&r);
    Loc place = NO_LOC;
    const char *fault = entry ? find_ir_fault(c, entry, &place) : NULL;
    if (fault)
      scan_fail(&r.s, arena_printf(c->arena, "a sound entry, but %s", fault));
    else if (entry)
      PUSH(&r, *entries, entry);
  }
  if (r.s.at != source->text + source->length) scan_fail(&r.s, "text");
  return !r.s.failed;
}
