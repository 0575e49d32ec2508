// Builds the loop level's operations, and spares those that constants make needless.
#include "backend/host/machine/emit.h"

const Type *lanes_type(Compiler *c, Elem elem, int lanes) {
  return lanes == 1 ? scalar_type(c, elem) : vector_type(c, elem, lanes);
}

bool is_uniform_constant(const Value *x, Scalar *value) {
  if (x->op && x->op->code == OP_SPLAT) x = op_arg(x->op, 0);
  *value = x->constant;
  return is_constant(x);
}

Value *m_op(Builder *b, OpCode code, const Type *type, int count, Value *const *args) {
  return add_result(b, append_op(b, code, count, args), type);
}

static Value *pointer_op(Builder *b, OpCode code, int count, Value *const *args) {
  return m_op(b, code, scalar_type(b->c, ELEM_POINTER), count, args);
}

static Value *with_ints(Builder *b, Value *result, int count, const int64_t *ints) {
  for (int i = 0; i < count; i++) add_int(b, result->op, ints[i]);
  return result;
}

// Constants.

Value *m_index(Builder *b, int64_t value) { return index_constant(b->c, value); }

Value *m_int(Builder *b, Elem elem, int64_t value) {
  return constant(b->c, convert_scalar(int_scalar(ELEM_I64, value), elem));
}

Value *m_int_like(Builder *b, const Value *like, int64_t value) {
  return m_splat(b, m_int(b, elem_of(like), value), lanes_of(like));
}

Value *m_float_like(Builder *b, const Value *like, double value) {
  Scalar scalar = convert_scalar(float_scalar(ELEM_F64, value), elem_of(like));
  return m_splat(b, constant(b->c, scalar), lanes_of(like));
}

Value *m_zero(Builder *b, Elem elem, int lanes) {
  if (elem == ELEM_POINTER) return m_reinterpret(b, m_index(b, 0), ELEM_POINTER);
  return m_splat(b, m_int(b, elem, 0), lanes);
}

Value *m_lanes(Builder *b, Elem elem, int lanes, const int64_t *bits) {
  if (lanes == 1) return constant(b->c, load_scalar(elem, bits, 0));
  return with_ints(b, m_op(b, OP_LANES, vector_type(b->c, elem, lanes), 0, NULL), lanes, bits);
}

static int64_t *count_from(Builder *b, int first, int count) {
  int64_t *numbers = NEW_ARRAY(b->c->arena, int64_t, count);
  for (int i = 0; i < count; i++) numbers[i] = first + i;
  return numbers;
}

Value *m_iota(Builder *b, Elem elem, int lanes) {
  return m_lanes(b, elem, lanes, count_from(b, 0, lanes));
}

Value *m_string(Builder *b, const char *text) {
  Value *address = pointer_op(b, OP_STRING, 0, NULL);
  address->op->text = text;
  return address;
}

Value *m_data(Builder *b, int item_bytes, int count, const int64_t *items) {
  Value *address = pointer_op(b, OP_DATA, 0, NULL);
  add_int(b, address->op, item_bytes);
  return with_ints(b, address, count, items);
}

// Element-wise.

static void match_lanes(Builder *b, int count, Value **values) {
  int lanes = 1;
  for (int i = 0; i < count; i++)
    if (lanes_of(values[i]) > lanes) lanes = lanes_of(values[i]);
  for (int i = 0; i < count; i++) values[i] = m_splat(b, values[i], lanes);
}

Value *m_binary(Builder *b, OpCode code, Value *x, Value *y) {
  Value *args[] = {x, y};
  match_lanes(b, 2, args);
  if (is_elementwise(code)) return build_binary(b, code, args[0], args[1]);
  return m_op(b, code, args[0]->type, 2, args);
}

Value *m_with_int(Builder *b, OpCode code, Value *x, int64_t y) {
  return m_binary(b, code, x, m_int(b, elem_of(x), y));
}

Value *m_select(Builder *b, Value *condition, Value *x, Value *y) {
  Value *args[] = {condition, x, y};
  match_lanes(b, 3, args);
  return build_select(b, args[0], args[1], args[2]);
}

Value *m_fma(Builder *b, Value *x, Value *y, Value *addend) {
  if (!elem_is_float(elem_of(x))) return m_add(b, m_mul(b, x, y), addend);
  Value *args[] = {x, y, addend};
  match_lanes(b, 3, args);
  return m_op(b, OP_FMA, args[0]->type, 3, args);
}

static Value *pick_if(Builder *b, OpCode comparison, Value *x, Value *y) {
  Value *args[] = {x, y};
  match_lanes(b, 2, args);
  return build_select(b, build_binary(b, comparison, args[0], args[1]), args[0], args[1]);
}

Value *m_quick_min(Builder *b, Value *x, Value *y) { return pick_if(b, OP_LT, x, y); }
Value *m_quick_max(Builder *b, Value *x, Value *y) { return pick_if(b, OP_GT, x, y); }

Value *m_truncate(Builder *b, Value *x, Elem elem) {
  return m_op(b, OP_TRUNCATE, with_elem(b->c, x->type, elem), VALUES(x));
}

Value *m_lane_dot(Builder *b, Value *sums, Value *x, Value *y) {
  return m_op(b, OP_LANE_DOT, sums->type, VALUES(sums, x, y));
}

// Lanes.

Value *m_splat(Builder *b, Value *x, int lanes) {
  if (lanes == 1 || lanes_of(x) > 1) return x;
  return m_op(b, OP_SPLAT, vector_type(b->c, elem_of(x), lanes), VALUES(x));
}

Value *m_shuffle(Builder *b, Value *x, Value *y, int lanes, const int64_t *picks) {
  int given = lanes_of(x);
  if (lanes == 1) return m_get_lane(b, picks[0] < given ? x : y, m_index(b, picks[0] % given));
  if (given == 1) {
    Value *pair = m_set_lane(b, m_splat(b, x, 2), m_index(b, 1), y);
    return m_shuffle(b, pair, pair, lanes, picks);
  }
  const Type *type = vector_type(b->c, elem_of(x), lanes);
  return with_ints(b, m_op(b, OP_SHUFFLE, type, VALUES(x, y)), lanes, picks);
}

Value *m_lane_range(Builder *b, Value *x, int first, int lanes) {
  if (lanes == lanes_of(x)) return x;
  return m_shuffle(b, x, x, lanes, count_from(b, first, lanes));
}

Value *m_join(Builder *b, Value *low, Value *high) {
  int lanes = 2 * lanes_of(low);
  return m_shuffle(b, low, high, lanes, count_from(b, 0, lanes));
}

Value *m_permute(Builder *b, Value *table, Value *positions) {
  if (lanes_of(table) == 1) return m_splat(b, table, lanes_of(positions));
  const Type *type = with_elem(b->c, positions->type, elem_of(table));
  return m_op(b, OP_PERMUTE, type, VALUES(table, positions));
}

Value *m_get_lane(Builder *b, Value *x, Value *lane) {
  if (lanes_of(x) == 1) return x;
  return m_op(b, OP_GET_LANE, scalar_type(b->c, elem_of(x)), VALUES(x, lane));
}

Value *m_set_lane(Builder *b, Value *x, Value *lane, Value *scalar) {
  if (lanes_of(x) == 1) return scalar;
  return m_op(b, OP_SET_LANE, x->type, VALUES(x, lane, scalar));
}

Value *m_reinterpret(Builder *b, Value *x, Elem elem) {
  if (elem_of(x) == elem) return x;
  int lanes = lanes_of(x) * elem_bytes(elem_of(x)) / elem_bytes(elem);
  return m_op(b, OP_REINTERPRET, lanes_type(b->c, elem, lanes), VALUES(x));
}

Value *m_first_lanes(Builder *b, Value *count, int lanes) {
  if (lanes == 1) return m_with_int(b, OP_GT, count, 0);
  Value *clamped = m_with_int(b, OP_MIN, m_with_int(b, OP_MAX, count, 0), lanes);
  return m_binary(b, OP_LT, m_iota(b, ELEM_I32, lanes), build_convert(b, clamped, ELEM_I32));
}

Value *m_reduce(Builder *b, OpCode code, Value *x) {
  int lanes = lanes_of(x), half = lanes / 2;
  if (lanes == 1) return x;
  if (elem_of(x) == ELEM_BOOL && code == OP_OR)
    return m_op(b, OP_ANY_LANE, scalar_type(b->c, ELEM_BOOL), VALUES(x));
  if (elem_of(x) == ELEM_BOOL && code == OP_AND)
    return build_unary(b, OP_NOT, m_reduce(b, OP_OR, build_unary(b, OP_NOT, x)));
  Value *low = m_lane_range(b, x, 0, half), *high = m_lane_range(b, x, half, half);
  Value *total = m_reduce(b, code, m_binary(b, code, low, high));
  return lanes % 2 ? m_binary(b, code, total, m_lane_range(b, x, lanes - 1, 1)) : total;
}

// Memory.

Value *m_offset(Builder *b, Value *pointer, Value *bytes) {
  if (is_constant(bytes) && constant_int(bytes) == 0) return pointer;
  return pointer_op(b, OP_OFFSET, VALUES(pointer, bytes));
}

Value *m_offset_by(Builder *b, Value *pointer, int64_t bytes) {
  return m_offset(b, pointer, m_index(b, bytes));
}

Value *m_element(Builder *b, Value *pointer, Elem elem, Value *position) {
  Value *index = build_convert(b, position, ELEM_I64);
  return m_offset(b, pointer, m_with_int(b, OP_MUL, index, elem_bytes(elem)));
}

// The mask as an access takes it: NULL when it is known to be all true.
static Value *needed_mask(Builder *b, Value *mask, int lanes) {
  Scalar known;
  if (!mask || (is_uniform_constant(mask, &known) && known.bits)) return NULL;
  return m_splat(b, mask, lanes);
}

Value *m_read(Builder *b, Value *pointer, Elem elem, int lanes, Value *mask) {
  Value *args[] = {pointer, needed_mask(b, mask, lanes)};
  return m_op(b, OP_READ, lanes_type(b->c, elem, lanes), args[1] ? 2 : 1, args);
}

void m_write(Builder *b, Value *pointer, Value *value, Value *mask) {
  Value *args[] = {pointer, value, needed_mask(b, mask, lanes_of(value))};
  append_op(b, OP_WRITE, args[2] ? 3 : 2, args);
}

Value *m_read_lanes(Builder *b, Value *pointer, Elem elem, Value *positions, Value *mask) {
  int lanes = lanes_of(positions);
  if (lanes == 1) return m_read(b, m_element(b, pointer, elem, positions), elem, 1, mask);
  Value *args[] = {pointer, positions, needed_mask(b, mask, lanes)};
  return m_op(b, OP_READ_LANES, vector_type(b->c, elem, lanes), args[2] ? 3 : 2, args);
}

void m_stream(Builder *b, Value *pointer, Value *vector) {
  APPEND(b, lanes_of(vector) > 1 ? OP_STREAM : OP_WRITE, pointer, vector);
}

void m_fence(Builder *b) { append_op(b, OP_FENCE, 0, NULL); }

void m_prefetch(Builder *b, Value *pointer, int level, bool for_write) {
  Op *op = APPEND(b, OP_PREFETCH, pointer);
  add_int(b, op, level);
  add_int(b, op, for_write);
}

Value *m_stack(Builder *b, int64_t bytes) {
  return with_ints(b, pointer_op(b, OP_STACK, 0, NULL), 1, &bytes);
}

// Functions.

Value *m_invoke(Builder *b, const char *name, Elem result, int count, Value *const *args) {
  Op *op = append_op(b, OP_INVOKE, count, args);
  op->text = name;
  return result == NO_RESULT ? NULL : add_result(b, op, scalar_type(b->c, result));
}

Value *m_address(Builder *b, const char *name) {
  Value *address = pointer_op(b, OP_ADDRESS, 0, NULL);
  address->op->text = name;
  return address;
}

void m_return_if(Builder *b, Value *condition, Value *result) {
  if (is_constant(condition) && !condition->constant.bits) return;
  append_op(b, OP_RETURN_IF, result ? 2 : 1, (Value *[]){condition, result});
}

Value *m_rarely(Builder *b, Value *condition) {
  return is_constant(condition) ? condition
                                : m_op(b, OP_RARELY, condition->type, VALUES(condition));
}
