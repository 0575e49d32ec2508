// What the expansions share. They build only operations that need no expanding in turn.
#pragma once

#include "backend/host/machine/emit.h"
#include "backend/host/machine/module.h"

typedef struct Math {
  Builder *b;
  const Cpu *cpu;
  Module *module; // takes the functions that hold rare paths
  Map *outlined;  // their names, by type
} Math;

// arithmetic.c and convert.c. Floats are f32 or f64, but in a conversion.
Value *expand_division(const Math *m, OpCode code, Value *x, Value *y); // DIV, MOD or CDIV
Value *expand_float_mod(const Math *m, Value *x, Value *y);
Value *expand_float_extreme(const Math *m, OpCode code, Value *x, Value *y); // MIN or MAX
Value *expand_convert(const Math *m, Value *x, Elem to);

// The transcendentals, on f32 or f64.
Value *expand_exp(const Math *m, Value *x);
Value *expand_exp2(const Math *m, Value *x);
Value *expand_expm1(const Math *m, Value *x);
Value *expand_tanh(const Math *m, Value *x);
Value *expand_sigmoid(const Math *m, Value *x);
Value *expand_erf(const Math *m, Value *x);
Value *expand_log(const Math *m, Value *x);
Value *expand_log2(const Math *m, Value *x);
Value *expand_log1p(const Math *m, Value *x);
Value *expand_sin(const Math *m, Value *x);
Value *expand_cos(const Math *m, Value *x);
Value *expand_pow(const Math *m, Value *x, Value *y);

// Their parts that `pow` also needs.

// e^(x + tail) for a tiny `tail`, which may be NULL.
Value *exp_of_sum(const Math *m, Value *x, Value *tail);
// 2^x in `elem`, which may be narrower than x.
Value *exp2_as(const Math *m, Value *x, Elem elem);

// x = mantissa * 2^exponent, with the mantissa in [0.75, 1.5). For zero, infinity, NaN and negative
// numbers, one of the two is such that log(mantissa) + exponent is the logarithm.
typedef struct Decomposed {
  Value *mantissa, *exponent;
} Decomposed;

Decomposed decompose(const Math *m, Value *x);

// floats.c: small steps on f32 or f64.

static inline bool is_f32(const Value *x) { return elem_of(x) == ELEM_F32; }
static inline int fraction_bits(const Value *x) { return is_f32(x) ? 23 : 52; }
static inline int exponent_bias(const Value *x) { return is_f32(x) ? 127 : 1023; }

Value *with_float(Builder *b, OpCode code, Value *x, double y);
Value *fma_by(Builder *b, Value *x, double factor, Value *addend);
// These keep NaN.
Value *at_most(Builder *b, Value *x, double most);
Value *at_least(Builder *b, Value *x, double least);

Value *bits_of(Builder *b, Value *x); // unsigned
Value *from_bits(Builder *b, Value *bits, const Value *like);
Value *sign_bit(Builder *b, Value *x);
Value *flip_sign(Builder *b, Value *x, Value *sign);
bool has_exponent_ops(const Math *m, const Value *x);
// SCALE, EXPONENT, MANTISSA or PERMUTE, which LLVM cannot split. `y` is NULL if there is none.
Value *by_registers(const Math *m, OpCode code, Value *x, Value *y);

// The integer nearest to a product of less than 2^22: as a float, and in the low bits of an
// integer.
typedef struct Rounded {
  Value *value, *bits;
} Rounded;

// `bias` is added to the bits only.
Rounded round_product(Builder *b, Value *x, double factor, int bias);

typedef struct Polynomial {
  int count;
  const double *coefficients; // from the constant term up
} Polynomial;

#define POLYNOMIAL(array) ((Polynomial){COUNT_OF(array), (array)})
// Picks NAME_F32 or NAME_F64 of coefficients.h.
#define POLYNOMIAL_FOR(x, name) (is_f32(x) ? POLYNOMIAL(name##_F32) : POLYNOMIAL(name##_F64))

Value *evaluate_polynomial(Builder *b, Polynomial p, Value *x);
// x - n * (the sum of the parts), one part at a time, so that the leading bits cancel exactly.
Value *subtract_multiple(Builder *b, Value *x, Value *n, Polynomial parts);
