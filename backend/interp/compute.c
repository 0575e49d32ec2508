// The operations that compute a scalar or a tile: ir/eval does the work, and this checks what must
// be defined or in bounds first.
#include "backend/interp/faults.h"
#include "ir/eval/elementwise.h"

#include <inttypes.h>
#include <stdlib.h>

// Lets a scalar pass for a tile of rank 0.
typedef struct ScalarRoom {
  uint64_t element;
  uint8_t mark;
} ScalarRoom;

static void compute_scalar(Frame *frame, const Op *op) {
  Scalar args[3];
  bool undefined[3] = {false};
  for (int i = 0; i < op->args.count; i++) {
    Datum arg = datum_of(frame, op_arg(op, i));
    args[i] = arg.scalar;
    undefined[i] = arg.undefined;
  }
  if (op->code == OP_SELECT) undefined[args[0].bits ? 2 : 1] = false;
  Datum result = {.scalar = eval_elementwise(op->code, op_result(op)->type->elem, args),
                  .undefined = undefined[0] || undefined[1] || undefined[2]};
  set_datum(frame, op_result(op), result);
}

static TileData tile_data(const Frame *frame, const Value *value, ScalarRoom *room) {
  Datum datum = datum_of(frame, value);
  if (datum.tile) return datum.tile->data;
  store_scalar(datum.scalar, &room->element, 0);
  room->mark = 1;
  return (TileData){value->type, &room->element, datum.undefined ? &room->mark : NULL};
}

static bool check_positions(Frame *frame, const Op *op, const TileData *positions) {
  int axis = (int)op_int(op, 0);
  int64_t length = op_arg(op, 0)->type->dims[axis], count = element_count(positions->type);
  for (int64_t i = 0; i < count; i++) {
    Scalar position = load_scalar(positions->type->elem, positions->elements, i);
    if (positions->undefined && positions->undefined[i]) {
      fault(frame, CODE_UNINITIALIZED, op->loc, "an undefined value decides what `gather` picks");
      return false;
    }
    if (scalar_int(position) >= 0 && scalar_int(position) < length) continue;
    fault(frame, CODE_OUT_OF_BOUNDS, op->loc,
          "`gather` picks position %s of axis %d, whose length is %" PRId64,
          scalar_text(frame->run->arena, position), axis, length);
    return false;
  }
  return true;
}

static bool check_indices(Frame *frame, const Op *op, const TileData *args) {
  int64_t unused = 0;
  if (op->code == OP_GATHER) return check_positions(frame, op, &args[1]);
  return op->code != OP_ROLL || (deciding_int(frame, op_arg(op, 1), op->loc, "a roll", &unused) &&
                                 deciding_int(frame, op_arg(op, 2), op->loc, "a roll", &unused));
}

static void evaluate_tile(const Run *run, const Op *op, const TileData *args,
                          const TileData *result) {
  TypeRule rule = op_info(op->code)->rule;
  if (is_elementwise(op->code)) {
    eval_tile_elementwise(op->code, op->args.count, args, result);
  } else if (rule == RULE_REDUCE || op->code == OP_CUMSUM) {
    eval_tile_reduction(op, args, result);
  } else if (rule == RULE_DOT) {
    Arena work = arena_like(run->arena);
    eval_tile_dot(&work, &args[0], &args[1], result);
    arena_free(&work);
  } else {
    eval_tile_shaping(op, args, result);
  }
}

bool run_computation(Frame *frame, const Op *op) {
  const Type *type = op_result(op)->type;
  if (type->rank == 0 && is_elementwise(op->code)) {
    compute_scalar(frame, op);
    return true;
  }
  const Arena *arena = frame->run->arena;
  TileData *args = heap_alloc(arena, op->args.count, sizeof *args);
  ScalarRoom *rooms = heap_alloc(arena, op->args.count, sizeof *rooms);
  bool has_marks = false;
  for (int i = 0; i < op->args.count; i++) {
    args[i] = tile_data(frame, op_arg(op, i), &rooms[i]);
    has_marks |= args[i].undefined != NULL;
  }
  bool ok = check_indices(frame, op, args);
  if (ok) {
    Tile *tile = new_tile(arena, type, has_marks);
    evaluate_tile(frame->run, op, args, &tile->data);
    set_datum(frame, op_result(op), datum_from_tile(tile));
  }
  free(args);
  free(rooms);
  return ok;
}

static void seed(Frame *frame, const Op *op) {
  Core *core = frame->core;
  Datum args[3];
  for (int i = 0; i < 3; i++) args[i] = datum_of(frame, op_arg(op, i));
  core->is_seeded = true;
  core->seed_is_undefined = args[0].undefined || args[1].undefined || args[2].undefined;
  core->key[0] = (uint32_t)args[0].scalar.bits;
  core->key[1] = (uint32_t)args[1].scalar.bits;
  core->draws = args[2].scalar.bits;
}

static void draw(Frame *frame, const Op *op) {
  Core *core = frame->core;
  Tile *tile = new_tile(frame->run->arena, op_result(op)->type, core->seed_is_undefined);
  int64_t count = element_count(tile->data.type);
  for (int64_t i = 0; i < count; i++) {
    ((uint32_t *)tile->data.elements)[i] = random_bits_at(core->key, core->draws++);
    if (tile->data.undefined) tile->data.undefined[i] = 1;
  }
  set_datum(frame, op_result(op), datum_from_tile(tile));
}

bool run_random(Frame *frame, const Op *op) {
  frame->core->changes++;
  if (op->code != OP_PRNG_SEED && !frame->core->is_seeded) {
    add_help(fault(frame, CODE_UNINITIALIZED, op->loc, "random bits are drawn with no seed"),
             "call `prng_seed` first; a seed lasts along one chain");
    return false;
  }
  if (op->code == OP_PRNG_SEED)
    seed(frame, op);
  else if (op->code == OP_PRNG_BITS)
    draw(frame, op);
  else
    frame->core->draws += (uint64_t)op_int(op, 0);
  return true;
}
