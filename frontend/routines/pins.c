// Pins on the arguments of calls, and their conflicts.
#include "frontend/routines.h"

#include "ir/calls.h"
#include "ir/query.h"

typedef struct Pin {
  Space space;
  Loc loc;
} Pin;

static void record_pin(Elaborator *e, const Argument *argument, Term array, Space space) {
  const Value *whole = view_root(array.value);
  Pin *earlier = map_get_pointer(&e->session->pins, whole);
  if (!earlier) {
    map_put_pointer(
        &e->session->pins, whole,
        arena_copy(e->c->arena, &(Pin){space, loc_of(e, argument->span)}, 1, sizeof(Pin)));
  } else if (earlier->space != space) {
    Diagnostic *error =
        refuse(e, CODE_MEMORY_SPACE, argument->span,
               "`%s` is pinned in `@%s` here, and in `@%s` on line %d", quote(e, array.span),
               space_name(space), space_name(earlier->space), earlier->loc.line);
    add_help(error,
             "an array stays in one space from its making to its last use: keep one of the pins");
  }
}

Space read_pin(Elaborator *e, const Argument *argument, Term array, const Function *callee,
               int operand) {
  if (!argument->pin) return SPACE_NONE;
  Space space = space_named(argument->pin);
  const Operand *needs_hbm =
      space == SPACE_HBM ? NULL : operand_in_space(callee, operand, SPACE_HBM);
  if (space == SPACE_ANY)
    add_help(refuse(e, CODE_MEMORY_SPACE, argument->span, "`@any` is no place to pin an array"),
             "pin it in `@hbm`, `@vmem`, `@smem` or `@cmem`");
  else if (needs_hbm)
    add_help(refuse(e, CODE_MEMORY_SPACE, argument->span,
                    "this is pinned in `@%s`, but its operand `%s` is declared `@hbm`",
                    space_name(space), needs_hbm->name),
             "remove the pin, or declare `%s` as `@any`", needs_hbm->name);
  else if (!e->discarding)
    record_pin(e, argument, array, space);
  return space;
}
