// Runs a block's operations in order. Control flow and checks are here; the rest is handed on.
#include "backend/interp/faults.h"
#include "backend/interp/observe.h"
#include "backend/interp/scheduler.h"
#include "backend/interp/scratch.h"
#include "backend/interp/semaphores.h"
#include "backend/interp/transfers.h"

#include <inttypes.h>
#include <stdlib.h>

// A loop may be watching memory that another core writes, so now and then the others get a turn.
enum { TRIPS_PER_TURN = 1024 };

// Moves each datum into its value.
static void bind_all(Frame *frame, Value *const *values, int count, Datum *data) {
  for (int i = 0; i < count; i++) {
    set_datum(frame, values[i], data[i]);
    data[i] = (Datum){0};
  }
}

// Takes a loop's initial values from its arguments, so that it may be their only holder.
static void take_initial(Frame *frame, const Instruction *loop, Datum *carried) {
  const Op *op = loop->op;
  int first = op->args.count - op->results.count;
  for (int i = 0; i < op->results.count; i++)
    carried[i] = retain_datum(datum_of(frame, op_arg(op, first + i)));
  release_values(frame, &loop->spent);
}

static bool run_if(Frame *frame, const Instruction *branch, Datum *results) {
  int64_t taken = 0;
  return deciding_int(frame, op_arg(branch->op, 0), branch->op->loc, "a branch", &taken) &&
         run_sequence(frame, branch->regions[taken ? 0 : 1], results);
}

static bool run_for(Frame *frame, const Instruction *loop, Datum *carried) {
  const Op *op = loop->op;
  int64_t counter = 0, end = 0;
  if (!deciding_int(frame, op_arg(op, 0), op->loc, "a loop", &counter) ||
      !deciding_int(frame, op_arg(op, 1), op->loc, "a loop", &end))
    return false;
  take_initial(frame, loop, carried);
  Value **params = op->regions[0]->params.items;
  while (counter < end) {
    set_index(frame, params[0], counter);
    bind_all(frame, params + 1, op->results.count, carried);
    if (!run_sequence(frame, loop->regions[0], carried)) return false;
    if (__builtin_add_overflow(counter, op_int(op, 0), &counter)) break;
  }
  return true;
}

// Whether a trip gave back the scalars that it started from, and carried nothing else.
static bool came_full_circle(const Frame *frame, const Block *test, const Datum *carried) {
  for (int i = 0; i < test->params.count; i++) {
    Datum before = datum_of(frame, test->params.items[i]);
    if (carried[i].tile || carried[i].view || carried[i].scalar.bits != before.scalar.bits)
      return false;
  }
  return true;
}

// `carried` has room for the test's verdict just before it.
static bool run_while(Frame *frame, const Instruction *loop, Datum *carried) {
  const Op *op = loop->op;
  const Block *test = op->regions[0], *body = op->regions[1];
  Datum *verdict = carried - 1;
  take_initial(frame, loop, carried);
  for (int64_t trip = 1;; trip++) {
    int64_t changes = frame->core ? frame->core->changes : 0, go_on = 0;
    bind_all(frame, test->params.items, op->results.count, carried);
    if (!run_sequence(frame, loop->regions[0], verdict) ||
        !deciding_int(frame, test->results.items[0], op->loc, "a loop", &go_on))
      return false;
    if (!go_on) return true;
    bind_all(frame, body->params.items, op->results.count, carried);
    if (!run_sequence(frame, loop->regions[1], carried)) return false;
    bool is_stuck =
        frame->core && frame->core->changes == changes && came_full_circle(frame, test, carried);
    if (is_stuck && !pause_core(frame->core, CORE_SPINNING, op)) return false;
    if (frame->core && trip % TRIPS_PER_TURN == 0 && !pause_core(frame->core, CORE_READY, op))
      return false;
  }
}

static bool run_control(Frame *frame, const Instruction *instruction) {
  const Op *op = instruction->op;
  int count = op->results.count;
  Datum *room = heap_alloc(frame->run->arena, count + 1, sizeof *room), *results = room + 1;
  bool ok = op->code == OP_IF    ? run_if(frame, instruction, results)
            : op->code == OP_FOR ? run_for(frame, instruction, results)
                                 : run_while(frame, instruction, results);
  bind_all(frame, op->results.items, count, results); // after a fault too, so that they are freed
  free(room);
  return ok;
}

static bool run_check(Frame *frame, const Op *op) {
  int64_t holds = 0;
  if (!deciding_int(frame, op_arg(op, 0), op->loc, "an assertion", &holds)) return false;
  if (holds) return true;
  if (op->code == OP_REQUIRE)
    fault(frame, (Code)op_int(op, 0), op->loc, "%s", op->text);
  else if (!op->text || !*op->text)
    fault(frame, CODE_ASSERT, op->loc, "assertion failed");
  else
    fault(frame, CODE_ASSERT, op->loc, "assertion failed: %s", op->text);
  return false;
}

static bool run_device(Frame *frame, const Op *op) {
  int64_t position = 0;
  for (int i = 0; i < op->args.count; i++) {
    const MeshAxis *axis = &frame->call->f->mesh.items[i];
    int64_t at = 0;
    if (!deciding_int(frame, op_arg(op, i), op->loc, "a device", &at)) return false;
    if (at < 0 || at >= axis->length) {
      fault(frame, CODE_OUT_OF_BOUNDS, op->loc,
            "%s = %" PRId64 " is outside the mesh, where %s < %" PRId64, axis->name, at, axis->name,
            axis->length);
      return false;
    }
    position = position * axis->length + at;
  }
  set_index(frame, op_result(op), position);
  return true;
}

// The operations that need a core.
static bool run_in_kernel(Frame *frame, const Instruction *instruction) {
  const Op *op = instruction->op;
  switch (frame->core ? op->code : OP_COUNT) {
  case OP_LOAD: return run_load(frame, op);
  case OP_STORE: return run_store(frame, op);
  case OP_SCRATCH: return run_scratch(frame, op);
  case OP_RELEASE: return run_release(frame, op);
  case OP_PRNG_SEED:
  case OP_PRNG_BITS:
  case OP_PRNG_SKIP: return run_random(frame, op);
  case OP_GRID:
  case OP_PIPELINE: return run_grid(frame, instruction);
  case OP_COPY: return run_sync_copy(frame, op);
  case OP_COPY_START:
  case OP_REMOTE_START: return run_copy_start(frame, op);
  case OP_SIGNAL:
  case OP_REMOTE_SIGNAL: return run_signal(frame, op);
  case OP_WAIT:
  case OP_WAIT_BYTES: return run_wait(frame, op);
  case OP_SEM_READ: return run_sem_read(frame, op);
  case OP_BARRIER_SEM: set_view(frame, op_result(op), retain_view(frame->core->barrier)); break;
  case OP_DELAY: observe_delay(frame, op); break;
  case OP_PRETEND: break;
  default:
    fault(frame, CODE_INPUT, op->loc, "`%s` cannot run here", op_info(op->code)->name);
    return false;
  }
  return true;
}

static bool run_instruction(Frame *frame, const Instruction *instruction) {
  const Op *op = instruction->op;
  switch (op->code) {
  case OP_IF:
  case OP_FOR:
  case OP_WHILE: return run_control(frame, instruction);
  case OP_ASSERT:
  case OP_REQUIRE: return run_check(frame, op);
  case OP_PRINT: run_print(frame, op); return true;
  case OP_DEVICE: return run_device(frame, op);
  case OP_SLICE: return run_slice(frame, op);
  case OP_INSERT: return run_insert(frame, instruction);
  case OP_CALL: return run_call(frame, instruction);
  case OP_ZEROS:
  case OP_UNDEFINED: return run_new_array(frame, op);
  default: break;
  }
  if (op_info(op->code)->rule > RULE_REPACK) return run_in_kernel(frame, instruction);
  if (op_result(op)->type->kind == TYPE_ARRAY) return run_array_reshape(frame, op);
  return run_computation(frame, op);
}

bool run_sequence(Frame *frame, const Sequence *sequence, Datum *results) {
  const Block *block = sequence->block;
  bool is_observed = frame->core && (frame->call->ledger || frame->run->options->trace);
  release_values(frame, &sequence->unused);
  for (int i = 0; i < block->ops.count; i++) {
    const Instruction *instruction = &sequence->instructions[i];
    if (!run_instruction(frame, instruction)) return false;
    if (is_observed && !frame->is_guessing) observe_op(frame, instruction->op);
    release_values(frame, &instruction->spent);
    release_values(frame, &instruction->after);
  }
  for (int i = 0; results && i < block->results.count; i++)
    results[i] = retain_datum(datum_of(frame, block->results.items[i]));
  release_values(frame, &sequence->spent);
  return true;
}
