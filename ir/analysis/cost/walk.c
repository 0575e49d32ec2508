// Walks straight-line code, branches and copies.
#include "ir/analysis/cost/walk.h"

enum { ATTOSECONDS_PER_NANOSECOND = 1000000000 };

Symbol symbol_of(const Walker *w, const Value *value) {
  if (is_constant(value)) return scalar_symbol(value->constant);
  return w->frame->symbols[w->frame->outline->slots[value->id]];
}

void bind_symbol(Walker *w, const Value *value, Symbol symbol) {
  const Outline *outline = w->frame->outline;
  if (is_needed(outline, value)) w->frame->symbols[outline->slots[value->id]] = symbol;
}

void scale_by_symbol(Walker *w, int mark, Symbol length) {
  Doubt doubt;
  Form factor = form_max(&w->domain, walked_length(&length, &doubt), constant_form(0));
  scale_charges(&w->tally, mark, length.overflowed ? constant_form(WIDE_MAX) : factor);
  doubt_charges(&w->tally, mark, doubt);
}

void charge_bytes(Walker *w, int measure, const Value *value) {
  int mark = tally_mark(&w->tally);
  charge(&w->tally, &w->frame->units[measure], elem_bytes(value->type->elem));
  for (int axis = 0; axis < value->type->rank; axis++)
    scale_by_symbol(w, mark, symbol_of(w, value->dims[axis]));
}

static void tighten(Walker *w, Symbol *length, Symbol bound) {
  if (!length->doubt || !bound.has_high) return;
  length->high = length->has_high ? form_min(&w->domain, length->high, bound.high) : bound.high;
  length->has_high = true;
}

// A length that data decides is at most that of what the view was sliced from.
static Symbol view_length(Walker *w, const Value *view, int axis) {
  Symbol length = symbol_of(w, view->dims[axis]);
  const Op *slice = slice_of(view);
  if (!length.doubt || !slice) return length;
  int base_axis = 0;
  for (int kept = 0; op_int(slice, base_axis) == 0 || kept++ < axis;) base_axis++;
  tighten(w, &length, view_length(w, op_arg(slice, 0), base_axis));
  return length;
}

static void walk_copy(Walker *w, const Op *copy) {
  Value *from = op_arg(copy, 0), *to = op_arg(copy, 1);
  Frame *frame = w->frame;
  bool is_remote = copy->code == OP_REMOTE_START;
  int sides = (home_space(frame->plan, from) == SPACE_HBM) +
              (!is_remote && home_space(frame->plan, to) == SPACE_HBM);
  int mark = tally_mark(&w->tally), width = elem_bytes(from->type->elem);
  int traffic = copy->code == OP_COPY ? MEASURE_EXPOSED_BYTES : FIGURE_BYTES_ACCESSED;
  charge(&w->tally, &frame->units[traffic], (Wide)sides * width);
  if (is_remote) charge(&w->tally, &frame->units[FIGURE_REMOTE_BYTES], width);
  for (int axis = 0; axis < from->type->rank; axis++) {
    Symbol length = view_length(w, from, axis), other = view_length(w, to, axis);
    tighten(w, &length, other);
    scale_by_symbol(w, mark, other.doubt ? length : other);
  }
}

static void walk_delay(Walker *w, const Op *delay) {
  int mark = tally_mark(&w->tally);
  charge(&w->tally, &w->frame->units[MEASURE_DELAY_TIME], ATTOSECONDS_PER_NANOSECOND);
  scale_by_symbol(w, mark, symbol_of(w, op_arg(delay, 0)));
}

static void walk_if(Walker *w, const Stop *stop) {
  const Op *op = stop->op;
  Symbol condition = symbol_of(w, op_arg(op, 0));
  int taken = condition.low.constant ? 0 : 1;
  if (condition.doubt) {
    int first = tally_mark(&w->tally);
    w->unsure++;
    walk_passage(w, stop->regions[0]);
    int second = tally_mark(&w->tally);
    walk_passage(w, stop->regions[1]);
    w->unsure--;
    if (is_unwinding(&w->domain)) return;
    if (condition.doubt == DOUBT_SIZE) doubt_charges(&w->tally, first, DOUBT_SIZE);
    keep_dearer(&w->tally, first, second);
  } else {
    walk_passage(w, stop->regions[taken]);
  }
  for (int i = 0; i < op->results.count && !is_unwinding(&w->domain); i++) {
    const Value *result = op->results.items[i];
    if (!is_needed(w->frame->outline, result)) continue;
    Symbol symbol = symbol_of(w, op->regions[taken]->results.items[i]);
    if (condition.doubt) {
      Symbol other = symbol_of(w, op->regions[1 - taken]->results.items[i]);
      symbol = either_symbol(&w->domain, result->type->elem, &symbol, &other, condition.doubt);
    }
    bind_symbol(w, result, symbol);
  }
}

static Symbol device_position(Walker *w, const Op *op) {
  Form position = constant_form(0);
  for (int axis = 0; axis < op->args.count; axis++) {
    Symbol coordinate = symbol_of(w, op_arg(op, axis));
    if (coordinate.doubt) return unknown_symbol(coordinate.doubt);
    int64_t length = w->frame->outline->f->mesh.items[axis].length;
    position = form_sum(&w->domain, coordinate.low, length, position);
  }
  return known_symbol(position);
}

static Symbol scalar_result(Walker *w, const Op *op) {
  if (op->code == OP_DEVICE) return device_position(w, op);
  if (op->code == OP_LOAD) return load_cell(w, op_arg(op, 0));
  if (!is_elementwise(op->code)) return unknown_symbol(DOUBT_DATA);
  Symbol args[3];
  for (int i = 0; i < op->args.count; i++) args[i] = symbol_of(w, op_arg(op, i));
  return apply_op(&w->domain, op, args);
}

static void walk_stop(Walker *w, const Stop *stop) {
  const Op *op = stop->op;
  switch (op->code) {
  case OP_IF: walk_if(w, stop); break;
  case OP_FOR: walk_for(w, stop); break;
  case OP_WHILE: walk_while(w, stop); break;
  case OP_GRID:
  case OP_PIPELINE: walk_grid(w, stop); break;
  case OP_COPY:
  case OP_COPY_START:
  case OP_REMOTE_START: walk_copy(w, op); break;
  case OP_DELAY: walk_delay(w, op); break;
  case OP_CALL: walk_call(w, op); break;
  case OP_SCRATCH: forget_cells(w, op_result(op)); break;
  case OP_STORE: store_cell(w, op_arg(op, 0), symbol_of(w, op_arg(op, 1))); break;
  default: bind_symbol(w, op_result(op), scalar_result(w, op)); break;
  }
}

void walk_passage(Walker *w, const Passage *passage) {
  w->domain.fuel -= 1 + passage->stops.count;
  charge(&w->tally, &w->frame->passages[passage->index], 1);
  for (int i = 0; i < passage->stops.count && !is_unwinding(&w->domain); i++)
    walk_stop(w, &passage->stops.items[i]);
}
