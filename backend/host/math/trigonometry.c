// Sine and cosine: |x| = n * pi/2 + r, and the last two bits of n pick a polynomial of r and a
// sign. Huge arguments need many more bits of pi, and go to a function of their own.
#include "backend/host/math/coefficients.h"
#include "backend/host/math/expansions.h"

#include <math.h>

static const double LARGEST_DIRECT = 0x1p20;

// sin(n * pi/2 + r)
static Value *sine_in_quadrant(Builder *b, Value *n, Value *r) {
  Value *z = m_mul(b, r, r);
  Value *sine = m_fma(b, evaluate_polynomial(b, POLYNOMIAL_FOR(r, SIN), z), m_mul(b, r, z), r);
  Value *cosine = evaluate_polynomial(b, POLYNOMIAL_FOR(r, COS), z);
  Value *is_even = m_with_int(b, OP_EQ, m_with_int(b, OP_AND, n, 1), 0);
  Value *sign = m_with_int(b, OP_SHL, m_with_int(b, OP_AND, n, 2), is_f32(r) ? 30 : 62);
  return flip_sign(b, m_select(b, is_even, sine, cosine), sign);
}

// Long numbers are in limbs of LIMB_BITS, highest first, so that sums of products fit 64 bits.
enum { LIMBS = 7, LIMB_MASK = (1 << LIMB_BITS) - 1 };

static Value *low_limb(Builder *b, Value *x) { return m_with_int(b, OP_AND, x, LIMB_MASK); }

// The fraction of 2^exponent / (2 pi), for an exponent from -2 * LIMB_BITS on.
static void read_turns_per_unit(Builder *b, Value *exponent, Value **limbs) {
  Value *position = m_with_int(b, OP_ADD, exponent, 2 * LIMB_BITS);
  Value *first = m_with_int(b, OP_QUOTIENT, position, LIMB_BITS);
  Value *shift =
      m_sub(b, m_with_int(b, OP_MUL, m_with_int(b, OP_ADD, first, 1), LIMB_BITS), position);
  Value *table = m_data(b, 4, COUNT_OF(TURNS_PER_RADIAN), TURNS_PER_RADIAN), *above = NULL;
  for (int i = 0; i <= LIMBS; i++) {
    Value *read = m_read_lanes(b, m_offset_by(b, table, 4 * i), ELEM_U32, first, NULL);
    Value *limb = build_convert(b, read, ELEM_I64);
    if (above) {
      Value *both = m_binary(b, OP_OR, m_with_int(b, OP_SHL, above, LIMB_BITS), limb);
      limbs[i - 1] = low_limb(b, m_binary(b, OP_SHR, both, build_convert(b, shift, ELEM_I64)));
    }
    above = limb;
  }
}

// The fraction of x / (2 pi), by the method of Payne and Hanek: whole turns do not matter, so only
// a window of the bits of 1 / (2 pi) does. `x` is a finite f64 from LARGEST_DIRECT on.
static void count_turns(Builder *b, Value *x, Value **turns) {
  const int64_t hidden_bit = INT64_C(1) << 52;
  Value *bits = build_bitcast(b, x, ELEM_I64), *window[LIMBS];
  Value *field = build_convert(b, m_with_int(b, OP_SHR, bits, 52), ELEM_I32);
  read_turns_per_unit(b, m_with_int(b, OP_SUB, field, 1023 + 52), window);
  Value *units = m_with_int(b, OP_OR, m_with_int(b, OP_AND, bits, hidden_bit - 1), hidden_bit);
  Value *low = low_limb(b, units), *high = m_with_int(b, OP_SHR, units, LIMB_BITS);
  Value *carry = m_int_like(b, bits, 0);
  for (int i = LIMBS - 1; i >= 0; i--) {
    Value *sum = m_fma(b, low, window[i], carry);
    turns[i] = low_limb(b, sum);
    carry = m_fma(b, high, window[i], m_with_int(b, OP_SHR, sum, LIMB_BITS));
  }
}

static Value *limb_as_float(Builder *b, Value *limb) {
  return build_convert(b, build_convert(b, limb, ELEM_I32), ELEM_F64);
}

static Value *huge_sine(Builder *b, Value *x, Value *quarters) {
  enum { QUARTER = LIMB_BITS - 2 };
  Value *turns[LIMBS];
  count_turns(b, x, turns);
  Value *n = m_with_int(b, OP_SHR, m_with_int(b, OP_ADD, turns[0], 1 << (QUARTER - 1)), QUARTER);
  // From the top down, so that what cancels does so exactly. The last limbs are only for carries.
  Value *rest = limb_as_float(b, m_sub(b, turns[0], m_with_int(b, OP_SHL, n, QUARTER)));
  for (int i = 1; i < LIMBS - 2; i++)
    rest = fma_by(b, limb_as_float(b, turns[i]), ldexp(1, -LIMB_BITS * i), rest);
  Value *r = with_float(b, OP_MUL, rest, ldexp(2 * M_PI, -LIMB_BITS));
  return sine_in_quadrant(b, build_bitcast(b, m_add(b, n, quarters), ELEM_U64), r);
}

// A module has one such function for each type, and it works in f64.
static const char *huge_sine_function(const Math *m, const Type *type) {
  const Function *known = map_get_pointer(m->outlined, type);
  if (known) return known->name;
  Builder b = define_function(m->module, "huge_sine", LINKAGE_OUTLINED, m->b->loc);
  Value *x = new_value(&b, type, "x");
  VEC_PUSH(b.c->arena, b.block->params, x);
  Value *quarters = add_function_param(&b, ELEM_I64, "quarters");
  set_function_result(
      &b, build_convert(&b, huge_sine(&b, build_convert(&b, x, ELEM_F64), quarters), type->elem));
  map_put_pointer(m->outlined, type, b.f);
  return b.f->name;
}

static Value *direct_sine(const Math *m, Value *x, int quarters) {
  Builder *b = m->b;
  if (m->cpu->has_fma) {
    Rounded n = round_product(b, x, M_2_PI, quarters);
    return sine_in_quadrant(b, n.bits,
                            subtract_multiple(b, x, n.value, POLYNOMIAL_FOR(x, HALF_PI_PARTS)));
  }
  // Without FMA the parts must be short for their multiples to be exact, and f32 has no room.
  Value *wide = build_convert(b, x, ELEM_F64);
  Rounded n = round_product(b, wide, M_2_PI, quarters);
  Value *r = subtract_multiple(b, wide, n.value, POLYNOMIAL(HALF_PI_SHORT_PARTS));
  return sine_in_quadrant(b, build_convert(b, n.bits, is_f32(x) ? ELEM_U32 : ELEM_U64),
                          build_convert(b, r, elem_of(x)));
}

// sin(|x| + quarters * pi/2)
static Value *shifted_sine(const Math *m, Value *x, int quarters) {
  Builder *b = m->b;
  Value *size = build_unary(b, OP_ABS, x), *direct = direct_sine(m, size, quarters);
  Value *is_huge = m_binary(b, OP_AND, with_float(b, OP_GT, size, LARGEST_DIRECT),
                            with_float(b, OP_LT, size, INFINITY));
  Nest rare = open_if(b, m_rarely(b, m_reduce(b, OP_OR, is_huge)));
  Value *safe = m_select(b, is_huge, size, m_float_like(b, x, LARGEST_DIRECT));
  Value *exact = m_op(b, OP_INVOKE, x->type, VALUES(safe, m_index(b, quarters)));
  exact->op->text = huge_sine_function(m, x->type);
  Value *merged = m_select(b, is_huge, exact, direct);
  open_else(b, &rare, VALUES(merged));
  return close_nest(b, &rare, VALUES(direct))[0];
}

Value *expand_sin(const Math *m, Value *x) {
  return flip_sign(m->b, shifted_sine(m, x, 0), sign_bit(m->b, x));
}

Value *expand_cos(const Math *m, Value *x) { return shifted_sine(m, x, 1); }
