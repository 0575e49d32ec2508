// Threefry-2x32 with 20 rounds, on vectors. Each element depends on its number alone, so a draw
// fuses into its reader's loops like any element-wise operation.
#include "backend/host/tiles/random.h"

#include "backend/host/tiles/memory.h"

enum { KEY_0, KEY_1, NEXT_ELEMENT, STATE_SLOTS, SLOT_BYTES = 8 };
enum { KEY_PARITY = 0x1BD11BDA, KEY_INJECTIONS = 5, ROUNDS_PER_INJECTION = 4 };

static Elem slot_elem(int slot) { return slot == NEXT_ELEMENT ? ELEM_U64 : ELEM_U32; }

static Value *slot_pointer(Lowering *l, int slot) {
  return m_offset_by(l->b, l->random_state, (int64_t)slot * SLOT_BYTES);
}

void reset_random(Lowering *l) {
  l->random_state = storage_pointer(l, take_lasting_memory(l, (int64_t)STATE_SLOTS * SLOT_BYTES));
  for (int slot = 0; slot < STATE_SLOTS; slot++)
    m_write(l->b, slot_pointer(l, slot), m_int(l->b, slot_elem(slot), 0), NULL);
}

void lower_random_op(Lowering *l, const Op *op) {
  Builder *b = l->b;
  if (!l->random_state) reset_random(l);
  if (op->code == OP_PRNG_SEED) {
    for (int slot = 0; slot < STATE_SLOTS; slot++)
      m_write(b, slot_pointer(l, slot), lowered_scalar(l, op_arg(op, slot)), NULL);
    return;
  }
  Value **state = NEW_ARRAY(l->arena, Value *, STATE_SLOTS);
  for (int slot = 0; slot < STATE_SLOTS; slot++)
    state[slot] = m_read(b, slot_pointer(l, slot), slot_elem(slot), 1, NULL);
  int64_t drawn = op->code == OP_PRNG_SKIP ? op_int(op, 0) : element_count(op_result(op)->type);
  m_write(b, slot_pointer(l, NEXT_ELEMENT), m_with_int(b, OP_ADD, state[NEXT_ELEMENT], drawn),
          NULL);
  if (op->code == OP_PRNG_BITS) l->values[op_result(op)->id].draw = state;
}

static Value *rotate_left(Builder *b, Value *x, int bits) {
  return m_binary(b, OP_OR, m_with_int(b, OP_SHL, x, bits), m_with_int(b, OP_SHR, x, 32 - bits));
}

Value *random_bits(Lowering *l, const Op *draw, Value *elements) {
  static const int rotations[2][ROUNDS_PER_INJECTION] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  Builder *b = l->b;
  Value **state = l->values[op_result(draw)->id].draw;
  Value *mixed = m_binary(b, OP_XOR, state[KEY_0], state[KEY_1]);
  Value *keys[] = {state[KEY_0], state[KEY_1], m_with_int(b, OP_XOR, mixed, KEY_PARITY)};

  Value *low = m_add(b, elements, build_convert(b, state[NEXT_ELEMENT], ELEM_U32));
  Value *high = build_convert(b, m_with_int(b, OP_SHR, state[NEXT_ELEMENT], 32), ELEM_U32);
  Value *carry = build_convert(b, m_binary(b, OP_LT, low, elements), ELEM_U32);
  Value *x = m_add(b, carry, m_add(b, high, keys[0])), *y = m_add(b, low, keys[1]);
  for (int injection = 1; injection <= KEY_INJECTIONS; injection++) {
    for (int round = 0; round < ROUNDS_PER_INJECTION; round++) {
      x = m_add(b, x, y);
      y = m_binary(b, OP_XOR, x, rotate_left(b, y, rotations[(injection - 1) % 2][round]));
    }
    x = m_add(b, x, keys[injection % 3]);
    y = m_add(b, y, m_with_int(b, OP_ADD, keys[(injection + 1) % 3], injection));
  }
  return m_binary(b, OP_XOR, x, y);
}
