// Blocks, branches, loops and scoped scratch: each is a nested function that JAX traces.
#include "backend/pallas/code/printer.h"

#include <inttypes.h>

// JAX takes a few dozen Python frames to trace each level, and Python has a thousand.
enum { DEEPEST = 32 };

void open_def(Printer *p, const char *decorator, const char *name, StringList params) {
  p->lines.wants_gap = true;
  if (decorator) put_line(&p->lines, "@%s", decorator);
  put_line(&p->lines, "def %s(%s):", name, comma_list(p->arena, params));
}

void close_def(Printer *p) {
  end_body(&p->lines);
  leave_function(&p->names);
}

const char *name_function(Printer *p, const Op *op, const char *wanted) {
  const Span *span = op_span(&p->plan, op);
  return take_name(&p->names, wanted, span->start - 1, span->end);
}

void print_return(Printer *p, int count, Value *const *values) {
  if (count) put_line(&p->lines, "return %s", comma_list(p->arena, exact_list(p, count, values)));
}

static bool has_statements(const Printer *p, const Block *block) {
  VEC_EACH (op, block->ops)
    if (is_statement(&p->plan, *op)) return true;
  return false;
}

const char *function_text(Printer *p, const char *name, StringList params, const Block *prelude,
                          const Block *block,
                          const char *(*result_text)(Printer *, const Block *)) {
  if (!has_statements(p, block) && !(prelude && has_statements(p, prelude))) {
    name = FORMAT(p, "lambda%s%s: %s", params.count ? " " : "", comma_list(p->arena, params),
                  result_text(p, block));
    leave_function(&p->names);
    return name;
  }
  open_def(p, NULL, name, params);
  if (prelude) print_ops(p, prelude);
  print_ops(p, block);
  put_line(&p->lines, "return %s", result_text(p, block));
  close_def(p);
  return name;
}

static const char *results_text(Printer *p, const Block *block) {
  return one_or_tuple(p->arena, exact_list(p, block->results.count, block->results.items));
}

static void print_when(Printer *p, const Op *op, Expr condition, const Block *block) {
  if (!has_statements(p, block)) return;
  enter_function(&p->names, op_span(&p->plan, op)->start);
  open_def(p, FORMAT(p, "pl.when(%s)", condition.text), "_", (StringList){0});
  print_ops(p, block);
  close_def(p);
}

static void print_if(Printer *p, const Op *op) {
  const Span *span = op_span(&p->plan, op);
  Expr condition = exact(p, op_arg(op, 0));
  if (!op->results.count) {
    print_when(p, op, condition, op->regions[0]);
    print_when(p, op, negation(p, op_arg(op, 0)), op->regions[1]);
    return;
  }
  const char *branches[] = {name_function(p, op, "if_true"), name_function(p, op, "if_false")};
  for (int i = 0; i < 2; i++) {
    enter_function(&p->names, span->start);
    branches[i] =
        function_text(p, branches[i], (StringList){0}, NULL, op->regions[i], results_text);
  }
  print_assignment(p, op->results,
                   FORMAT(p, "lax.cond(%s, %s, %s)", condition.text, branches[0], branches[1]),
                   span->end);
}

// Defines a function of a loop's region, which takes the counter, if any, and the carried values as
// one. It gives `count` of the region's results.
static void define_region(Printer *p, const Op *op, const Block *region, const char *decorator,
                          const char *name, int count) {
  int now = op_span(&p->plan, op)->start, counters = op->code == OP_FOR;
  ValueList carried = {region->params.items + counters, region->params.count - counters, 0};
  StringList params = {0};
  enter_function(&p->names, now);
  if (counters) PUSH(p, params, name_variable(p, region->params.items[0], now));
  if (carried.count == 1) PUSH(p, params, name_variable(p, carried.items[0], now));
  if (carried.count > 1) PUSH(p, params, take_name(&p->names, "carry", now, now + 1));
  open_def(p, decorator, name, params);
  bool reads_any = false;
  VEC_EACH (value, carried) reads_any |= is_used(p, *value);
  if (carried.count > 1 && reads_any) print_assignment(p, carried, VEC_LAST(params), now);
  print_ops(p, region);
  print_return(p, count, region->results.items);
  close_def(p);
}

static const char *initial_text(Printer *p, const Op *loop) {
  int count = loop->results.count;
  return one_or_tuple(p->arena, exact_list(p, count, loop->args.items + loop->args.count - count));
}

static void print_for(Printer *p, const Op *op) {
  if (is_empty_loop(op)) {
    print_assignment(p, op->results, initial_text(p, op), op_span(&p->plan, op)->end);
    return;
  }
  int64_t step = op_int(op, 0);
  const char *range =
      FORMAT(p, "%s, %s%s", loose(p, op_arg(op, 0)).text, loose(p, op_arg(op, 1)).text,
             step > 1 ? FORMAT(p, ", step=%" PRId64, step) : "");
  if (!op->results.count) {
    define_region(p, op, op->regions[0], FORMAT(p, "pl.loop(%s)", range), "_", 0);
    return;
  }
  const char *body = name_function(p, op, "body"), *initial = initial_text(p, op);
  define_region(p, op, op->regions[0], NULL, body, op->results.count);
  print_assignment(p, op->results,
                   step > 1 ? FORMAT(p, "pl.loop(%s, init_carry=%s)(%s)", range, initial, body)
                            : FORMAT(p, "lax.fori_loop(%s, %s, %s)", range, body, initial),
                   op_span(&p->plan, op)->end);
}

static void print_while(Printer *p, const Op *op) {
  const char *test = name_function(p, op, "test"), *body = name_function(p, op, "body");
  const char *initial = initial_text(p, op);
  define_region(p, op, op->regions[0], NULL, test, 1);
  define_region(p, op, op->regions[1], NULL, body, op->results.count);
  print_assignment(p, op->results, FORMAT(p, "lax.while_loop(%s, %s, %s)", test, body, initial),
                   op_span(&p->plan, op)->end);
}

static void print_range(Printer *p, Op *const *first, Op *const *end);

// The variables of these operations that are read after them.
static ValueList escaping_values(Printer *p, Op *const *first, Op *const *last) {
  ValueList values = {0};
  for (Op *const *op = first; op < last; op++) {
    if (!is_statement(&p->plan, *op)) continue;
    VEC_EACH (result, (*op)->results)
      if (use_of(p, *result)->last > op_span(&p->plan, *last)->end) PUSH(p, values, *result);
  }
  return values;
}

// Scratch that is declared together shares a scope, to the last RELEASE. Gives that.
static Op *const *print_scope(Printer *p, Op *const *first) {
  Op *const *last = first, *const *inside = first;
  for (int open = 1; open > 0;) {
    last++;
    open += ((*last)->code == OP_SCRATCH) - ((*last)->code == OP_RELEASE);
  }
  int start = op_span(&p->plan, *first)->start, end = op_span(&p->plan, *last)->end;
  const char *name = take_name(&p->names, "scope", start - 1, end);
  StringList params = {0}, types = {0};
  enter_function(&p->names, start);
  for (Op *const *release = last; (*inside)->code == OP_SCRATCH; inside++, release--) {
    if ((*release)->code != OP_RELEASE) break;
    PUSH(p, params, name_variable(p, op_result(*inside), start));
    PUSH(p, types, scratch_text(p, p->kernel, op_result(*inside)->type));
  }
  open_def(p, NULL, name, params);
  print_range(p, inside, last);
  ValueList escaping = escaping_values(p, inside, last);
  print_return(p, escaping.count, escaping.items);
  close_def(p);
  print_assignment(p, escaping,
                   FORMAT(p, "pl.run_scoped(%s, %s)", name, comma_list(p->arena, types)), end);
  return last;
}

static void print_statement(Printer *p, const Op *op) {
  switch (op->code) {
  case OP_IF: print_if(p, op); break;
  case OP_FOR: print_for(p, op); break;
  case OP_WHILE: print_while(p, op); break;
  case OP_PIPELINE: print_pipeline(p, op); break;
  default:
    if (op_span(&p->plan, op)->has_effects)
      print_effect(p, op);
    else
      print_assignment(p, op->results, op_expression(p, op).text, op_span(&p->plan, op)->start);
  }
}

static void print_range(Printer *p, Op *const *first, Op *const *end) {
  for (Op *const *op = first; op < end; op++) {
    if (!is_statement(&p->plan, *op)) continue;
    if (p->lines.depth == DEEPEST + 1 && !p->is_too_deep)
      add_help(report_error(p->c->diagnostics, CODE_UNSUPPORTED, (*op)->loc,
                            "JAX cannot trace branches and loops that nest over %d deep", DEEPEST),
               "join conditions with `&&`, or pick among values with `where`");
    p->is_too_deep |= p->lines.depth > DEEPEST;
    if ((*op)->code == OP_SCRATCH)
      op = print_scope(p, op);
    else
      print_statement(p, *op);
  }
}

void print_ops(Printer *p, const Block *block) {
  if (block->ops.count) print_range(p, block->ops.items, block->ops.items + block->ops.count);
}
