// `print`: one line, with tiles as nested lists and `?` for an undefined element.
#include "backend/interp/state.h"

static void put_element(Text *line, Scalar scalar, bool undefined) {
  text_put(line, undefined ? "?" : scalar_text(line->arena, scalar));
}

// Writes the sub-tile from `axis` on that starts at element `*next`.
static void put_tile(Text *line, const TileData *tile, int axis, int64_t *next) {
  if (axis == tile->type->rank) {
    int64_t at = (*next)++;
    put_element(line, load_scalar(tile->type->elem, tile->elements, at),
                tile->undefined && tile->undefined[at]);
    return;
  }
  text_put(line, "[");
  for (int64_t i = 0; i < tile->type->dims[axis]; i++) {
    if (i > 0) text_put(line, ", ");
    put_tile(line, tile, axis + 1, next);
  }
  text_put(line, "]");
}

void run_print(Frame *frame, const Op *op) {
  FILE *out = frame->run->options->print_to;
  if (!out) return;
  Arena arena = arena_like(frame->run->arena);
  Text line = {.arena = &arena};
  int64_t written = 0;
  for (int i = 0; i < op->args.count; i++) {
    text_append(&line, op->text + written, (size_t)(op_int(op, i) - written));
    written = op_int(op, i);
    Datum datum = datum_of(frame, op_arg(op, i));
    if (datum.tile)
      put_tile(&line, &datum.tile->data, 0, &(int64_t){0});
    else
      put_element(&line, datum.scalar, datum.undefined);
  }
  fprintf(out, "%s%s\n", text_string(&line), op->text + written);
  arena_free(&arena);
}
