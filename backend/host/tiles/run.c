// Lowers a run of row-wise passes as one loop over strips. A result that is not needed after the
// run gets memory for one strip only.
#include "backend/host/tiles/statements.h"

#include "backend/host/tiles/loops/tile.h"
#include "backend/host/tiles/memory.h"

// Rows past an edge are skipped only if no pass needs them.
static Value *rows_to_run(Lowering *l, const Run *run) {
  Value *rows = m_index(l->b, 0);
  VEC_EACH (pass, run->passes) {
    Value *needed = needed_length(l, swept_tile(*pass), 0);
    if (!needed) return m_index(l->b, run->rows);
    rows = m_binary(l->b, OP_MAX, rows, needed);
  }
  return rows;
}

static void lower_pass(Lowering *l, const Op *pass, int end_time) {
  Builder *b = l->b;
  Strip strip = l->strip;
  b->loc = pass->loc;
  const Value *target = pass->code == OP_STORE ? op_arg(pass, 0) : op_result(pass);
  if (is_tile(target) && usage_of(l, target)->last_read <= end_time) {
    Type type = *target->type;
    type.dims[0] = strip.rows;
    Region buffer = new_buffer(l, &type, end_time);
    // As if the other rows lay around it.
    narrow_region(l, &buffer, 0, build_unary(b, OP_NEG, strip.start), buffer.dims[0], 1);
    bind_region(l, target, buffer);
  }
  Region rows = *l->values[target->id].region;
  narrow_region(l, &rows, 0, strip.start, m_index(b, strip.rows), 1);
  if (pass->code == OP_STORE)
    store_tile(l, op_arg(pass, 1), &rows);
  else
    compute_op(l, pass, &rows);
}

void lower_run(Lowering *l, const Block *block, int first, const Run *run) {
  // Time stands still, so that all that the run reads lasts through the loop.
  advance_time(l, span_of(&l->plan->fusion, block->ops.items[first]).start);
  int end_time = span_of(&l->plan->fusion, VEC_LAST(run->passes)).start;
  for (int at = first, passes = 0; at < run->end; at++) {
    const Op *op = block->ops.items[at];
    if (op != run->passes.items[passes]) {
      lower_op_now(l, op);
      continue;
    }
    passes++;
    if (op->code == OP_SLICE) check_slice(l, op);
    int until = op->results.count ? usage_of(l, op_result(op))->last_read : 0;
    if (until > end_time) bind_buffer(l, op_result(op), new_buffer(l, op_result(op)->type, until));
  }
  Nest loop = open_loop(l->b, rows_to_run(l, run), run->strip_rows);
  l->strip = (Strip){loop.counter, run->strip_rows};
  VEC_EACH (pass, run->passes) lower_pass(l, *pass, end_time);
  l->strip = (Strip){0};
  close_loop(l->b, &loop);
}
