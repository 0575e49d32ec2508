// Small steps on f32 and f64 that the transcendentals are made of.
#include "backend/host/math/expansions.h"

Value *with_float(Builder *b, OpCode code, Value *x, double y) {
  return m_binary(b, code, x, m_float_like(b, x, y));
}

Value *fma_by(Builder *b, Value *x, double factor, Value *addend) {
  return m_fma(b, x, m_float_like(b, x, factor), addend);
}

Value *at_most(Builder *b, Value *x, double most) {
  return m_quick_min(b, m_float_like(b, x, most), x);
}

Value *at_least(Builder *b, Value *x, double least) {
  return m_quick_max(b, m_float_like(b, x, least), x);
}

Value *bits_of(Builder *b, Value *x) {
  return build_bitcast(b, x, is_f32(x) ? ELEM_U32 : ELEM_U64);
}

Value *from_bits(Builder *b, Value *bits, const Value *like) {
  return build_bitcast(b, bits, elem_of(like));
}

Value *sign_bit(Builder *b, Value *x) {
  return m_with_int(b, OP_AND, bits_of(b, x), is_f32(x) ? INT32_MIN : INT64_MIN);
}

Value *flip_sign(Builder *b, Value *x, Value *sign) {
  return from_bits(b, m_binary(b, OP_XOR, bits_of(b, x), sign), x);
}

bool has_exponent_ops(const Math *m, const Value *x) {
  int bytes = lanes_of(x) * elem_bytes(elem_of(x));
  return m->cpu->has_exponent_ops && bytes >= 16 && (bytes & (bytes - 1)) == 0;
}

Value *by_registers(const Math *m, OpCode code, Value *x, Value *y) {
  Builder *b = m->b;
  int lanes = lanes_of(y ? y : x), half = lanes / 2;
  if (lanes * elem_bytes(elem_of(x)) <= m->cpu->vector_bytes)
    return m_op(b, code, x->type, y ? 2 : 1, (Value *[]){x, y});
  Value *parts[2];
  for (int i = 0; i < 2; i++)
    parts[i] = by_registers(m, code, code == OP_PERMUTE ? x : m_lane_range(b, x, i * half, half),
                            y ? m_lane_range(b, y, i * half, half) : NULL);
  return m_join(b, parts[0], parts[1]);
}

Rounded round_product(Builder *b, Value *x, double factor, int bias) {
  // Floats this large have no fraction, so the addition rounds.
  double shifter = (is_f32(x) ? 0x1.8p23 : 0x1.8p52) + bias;
  Value *sum = factor == 1 ? with_float(b, OP_ADD, x, shifter)
                           : fma_by(b, x, factor, m_float_like(b, x, shifter));
  return (Rounded){with_float(b, OP_SUB, sum, shifter), bits_of(b, sum)};
}

Value *evaluate_polynomial(Builder *b, Polynomial p, Value *x) {
  Value *sum = m_float_like(b, x, p.coefficients[p.count - 1]);
  for (int i = p.count - 2; i >= 0; i--)
    sum = m_fma(b, sum, x, m_float_like(b, x, p.coefficients[i]));
  return sum;
}

Value *subtract_multiple(Builder *b, Value *x, Value *n, Polynomial parts) {
  for (int i = 0; i < parts.count; i++) x = fma_by(b, n, -parts.coefficients[i], x);
  return x;
}
