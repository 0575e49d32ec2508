// Builds and reshapes formulas. No loop is emitted here: only the scalars of addresses.
#include "backend/host/tiles/loops/formula.h"

#include <string.h>

Mapping identity_mapping(int rank) {
  Mapping mapping = {0};
  for (int axis = 0; axis < rank; axis++) mapping.steps[axis][axis] = 1;
  return mapping;
}

Formula new_formula(Lowering *l, int rank, const int64_t *dims) {
  Formula f = {.l = l, .rank = rank, .root = NO_TERM, .dot = NO_TERM};
  for (int axis = 0; axis < rank; axis++) f.dims[axis] = dims[axis];
  return f;
}

Formula formula_like(const Formula *other) {
  Formula f = new_formula(other->l, other->rank, other->dims);
  memcpy(f.needed, other->needed, sizeof f.needed);
  return f;
}

const Type *formula_type(const Formula *f, Elem elem) {
  return tile_type(f->l->b->c, elem, f->rank, f->dims);
}

static void find_axes(const Formula *f, Term *term) {
  term->axes = 0;
  for (int axis = 0; axis < f->rank; axis++) {
    bool varies = has_strides(term) ? !is_int(term->strides[axis], 0) : term->kind == TERM_DOT;
    if (varies && f->dims[axis] > 1) term->axes |= 1U << axis;
  }
  for (int i = 0; i < term->arg_count; i++) term->axes |= term_at(f, term->args[i])->axes;
}

static void find_all_axes(Formula *f) {
  VEC_EACH (term, f->terms) find_axes(f, term);
}

int add_term(Formula *f, Term term) {
  find_axes(f, &term);
  VEC_PUSH(f->l->arena, f->terms, term);
  return f->terms.count - 1;
}

void replace_term(Formula *f, int term, Term replacement) {
  *term_at(f, term) = replacement;
  if (f->dot == term) f->dot = NO_TERM;
  find_all_axes(f);
}

// Turns a term over `rank` axes of something else into one over the formula's.
static Term map_term(const Formula *f, Term term, int rank, const Mapping *mapping) {
  Builder *b = f->l->b;
  Mapping identity = identity_mapping(rank);
  if (!mapping) mapping = &identity;
  Term mapped = term;
  Value *offset = m_index(b, 0);
  for (int axis = 0; axis < f->rank; axis++) mapped.strides[axis] = m_index(b, 0);
  for (int from = 0; from < rank; from++) {
    Value *stride = term.strides[from];
    if (is_int(stride, 0)) continue;
    if (mapping->start[from]) offset = m_add(b, offset, m_mul(b, mapping->start[from], stride));
    for (int axis = 0; axis < f->rank; axis++) {
      int64_t steps = mapping->steps[from][axis];
      if (steps && f->dims[axis] > 1)
        mapped.strides[axis] = m_add(b, mapped.strides[axis], m_with_int(b, OP_MUL, stride, steps));
    }
  }
  mapped.base =
      term.kind == TERM_MEMORY ? m_offset(b, term.base, offset) : m_add(b, term.base, offset);
  return mapped;
}

Term memory_term(const Formula *f, const Region *region, const Mapping *mapping) {
  Term term = {TERM_MEMORY, region->elem, .base = region->pointer, .storage = region->storage};
  for (int axis = 0; axis < region->rank; axis++)
    term.strides[axis] = m_with_int(f->l->b, OP_MUL, region->strides[axis], elem_bytes(term.elem));
  return map_term(f, term, region->rank, mapping);
}

int add_memory(Formula *f, const Region *region, const Mapping *mapping) {
  return add_term(f, memory_term(f, region, mapping));
}

int add_scalar(Formula *f, Value *scalar) {
  return add_term(f, (Term){TERM_SCALAR, elem_of(scalar), .base = scalar});
}

int add_position(Formula *f, Elem elem, int rank, const int64_t *weights, const Mapping *mapping) {
  Term term = {TERM_POSITION, elem, .base = m_index(f->l->b, 0)};
  for (int axis = 0; axis < rank; axis++) term.strides[axis] = m_index(f->l->b, weights[axis]);
  return add_term(f, map_term(f, term, rank, mapping));
}

int add_op(Formula *f, OpCode code, int x, int y) {
  TypeRule rule = op_info(code)->rule;
  Elem elem = rule == RULE_COMPARE || rule == RULE_TEST_FLOAT ? ELEM_BOOL : term_at(f, x)->elem;
  return add_term(f, (Term){TERM_OP, elem, code, {x, y}, .arg_count = y == NO_TERM ? 1 : 2});
}

int add_with_int(Formula *f, OpCode code, int x, int64_t y) {
  return add_op(f, code, x, add_scalar(f, m_int(f->l->b, term_at(f, x)->elem, y)));
}

int add_select(Formula *f, int condition, int x, int y) {
  Term term = {TERM_OP, term_at(f, x)->elem, OP_SELECT, {condition, x, y}, .arg_count = 3};
  return add_term(f, term);
}

static int add_cast(Formula *f, OpCode code, int x, Elem elem) {
  return term_at(f, x)->elem == elem
             ? x
             : add_term(f, (Term){TERM_OP, elem, code, {x}, .arg_count = 1});
}
int add_convert(Formula *f, int x, Elem elem) { return add_cast(f, OP_CONVERT, x, elem); }
int add_bitcast(Formula *f, int x, Elem elem) { return add_cast(f, OP_BITCAST, x, elem); }

int add_formula(Formula *f, const Formula *source, const Mapping *mapping) {
  int first = f->terms.count;
  VEC_EACH (old, source->terms) {
    Term term = has_strides(old) ? map_term(f, *old, source->rank, mapping) : *old;
    for (int i = 0; i < term.arg_count; i++) term.args[i] += first;
    add_term(f, term);
  }
  return first + source->root;
}

Formula formula_of_region(Lowering *l, const Region *region) {
  int64_t dims[MAX_RANK];
  for (int axis = 0; axis < region->rank; axis++) dims[axis] = constant_int(region->dims[axis]);
  Formula f = new_formula(l, region->rank, dims);
  f.root = add_memory(&f, region, NULL);
  return f;
}

static bool walk_as_one(const Formula *f, int outer, int inner) {
  VEC_EACH (term, f->terms) {
    if (!has_strides(term)) continue;
    const Value *stride = term->strides[inner];
    if (!is_constant(stride) ||
        !is_int(term->strides[outer], constant_int(stride) * f->dims[inner]))
      return false;
  }
  return true;
}

void merge_axes(Formula *f) {
  // Rows this long fill their vectors well enough, and can still be skipped at an edge.
  enum { LONG_ROW = 64 };
  int inner = -1;
  for (int outer = f->rank - 1; outer >= 0; outer--) {
    if (f->dims[outer] == 1) continue;
    if (inner < 0 || !walk_as_one(f, outer, inner) ||
        (f->needed[outer] && f->dims[inner] >= LONG_ROW)) {
      inner = outer;
      continue;
    }
    f->dims[inner] *= f->dims[outer];
    f->dims[outer] = 1;
    f->needed[inner] = f->needed[outer] = NULL;
    VEC_EACH (term, f->terms) {
      if (has_strides(term)) term->strides[outer] = m_index(f->l->b, 0);
    }
  }
  find_all_axes(f);
}

int formula_work(const Formula *f) {
  int work = 0;
  VEC_EACH (term, f->terms) {
    if (term->kind == TERM_RANDOM) work += instruction_count(OP_PRNG_BITS, term->elem);
    if (term->kind == TERM_OP && term->axes) work += instruction_count(term->code, term->elem);
    if (term->kind == TERM_MEMORY) work += term->arg_count ? 20 : 1;
  }
  return work;
}

Elem unsigned_elem(int bytes) {
  return bytes == 1 ? ELEM_U8 : bytes == 2 ? ELEM_U16 : bytes == 4 ? ELEM_U32 : ELEM_U64;
}
