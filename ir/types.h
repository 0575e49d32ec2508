// The types of the IR. They are interned, so equal types are the same pointer. The language's weak
// `int` and `float` end in the frontend: here they are i64 and f64.
#pragma once

#include "ir/compiler.h"
#include "ir/support/text.h"

#include <stdint.h>

enum { MAX_RANK = 8, DYNAMIC = -1 };

typedef enum Elem {
  ELEM_BOOL, // one byte in memory, 0 or 1
  ELEM_I8,
  ELEM_I16,
  ELEM_I32,
  ELEM_I64,
  ELEM_U8,
  ELEM_U16,
  ELEM_U32,
  ELEM_U64,
  ELEM_F16,
  ELEM_BF16,
  ELEM_F32,
  ELEM_F64,
  ELEM_SEM, // the two semaphores occur only in views
  ELEM_DMA_SEM,
  ELEM_POINTER, // only at the host's loop level
  ELEM_COUNT
} Elem;

typedef enum Space {
  SPACE_NONE,
  SPACE_VMEM,
  SPACE_SMEM,
  SPACE_CMEM,
  SPACE_HBM,
  SPACE_ANY, // wherever the caller put it
  SPACE_COUNT
} Space;

typedef enum TypeKind {
  TYPE_SCALAR,
  TYPE_TILE,   // an immutable value; every dimension is known and at least 1
  TYPE_VIEW,   // a reference to memory; its rank may be 0 and its dimensions DYNAMIC
  TYPE_ARRAY,  // an immutable value in a program; its dimensions may be DYNAMIC
  TYPE_VECTOR, // dims[0] lanes in a register, at the host's loop level
} TypeKind;

typedef struct Type {
  TypeKind kind;
  Elem elem;
  Space space; // SPACE_NONE but in a view
  int rank;
  int64_t dims[MAX_RANK];
} Type;

const Type *scalar_type(Compiler *c, Elem elem);
// At rank 0 this gives the scalar type.
const Type *tile_type(Compiler *c, Elem elem, int rank, const int64_t *dims);
const Type *view_type(Compiler *c, Elem elem, Space space, int rank, const int64_t *dims);
const Type *array_type(Compiler *c, Elem elem, int rank, const int64_t *dims);
const Type *vector_type(Compiler *c, Elem elem, int64_t lanes);
const Type *with_elem(Compiler *c, const Type *type, Elem elem);

bool same_shape(const Type *a, const Type *b);
bool same_but_along(const Type *a, const Type *b, int64_t except);
// Of factors that are not negative; INT64_MAX when it is past that.
int64_t saturated_product(int count, const int64_t *factors);
// DYNAMIC if a dimension is; a count past INT64_MAX gives INT64_MAX.
int64_t element_count(const Type *type);
// As `f32[8, ?] @vmem`: the form that diagnostics use.
const char *type_name(Arena *arena, const Type *type);

const char *elem_name(Elem elem);
// ELEM_COUNT when there is none of that name.
Elem elem_named(const char *name);
int elem_bytes(Elem elem);
bool elem_is_float(Elem elem);
bool elem_is_integer(Elem elem);
bool elem_is_signed(Elem elem); // of integers only
bool elem_is_semaphore(Elem elem);
// What `dot` adds up in and gives.
Elem dot_result_elem(Elem elem);

const char *space_name(Space space); // without the `@`
// SPACE_NONE when there is none of that name.
Space space_named(const char *name);
