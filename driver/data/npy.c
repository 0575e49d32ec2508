// A file is the magic string, a version, the length of the header, the header (a Python dict with
// the keys `descr`, `fortran_order` and `shape`), and the elements.
#include "driver/data/npy.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof MAGIC - 1, MAX_AXES = 64, HEADER_ALIGNMENT = 64 };
enum { MAX_HEADER_BYTES = 1 << 20 };
enum { NATIVE_ORDER = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<' };

// bf16 is the two-byte void type that ml_dtypes saves.
static const char *const type_codes[] = {
    [ELEM_BOOL] = "b1", [ELEM_I8] = "i1",  [ELEM_I16] = "i2", [ELEM_I32] = "i4", [ELEM_I64] = "i8",
    [ELEM_U8] = "u1",   [ELEM_U16] = "u2", [ELEM_U32] = "u4", [ELEM_U64] = "u8", [ELEM_F16] = "f2",
    [ELEM_BF16] = "V2", [ELEM_F32] = "f4", [ELEM_F64] = "f8"};

typedef struct Reader {
  Compiler *c;
  const char *path;
  FILE *file;
  int64_t unread;       // INT64_MAX or near it for a pipe, whose length is not known
  int failure;          // the errno value of a read that failed
  const char *at, *end; // in the piece that was read last
  const char *descr;    // NULL until the header gives it
  bool has_order, has_shape, fortran_order, swapped;
  Tensor *tensor;
} Reader;

// These two are always false, to be returned.
static bool report_unreadable(Compiler *c, const char *path, int failure) {
  report_error(c->diagnostics, CODE_IO, NO_LOC, "cannot read `%s`: %s", path, strerror(failure));
  return false;
}

static bool refuse(Reader *r, const char *fault, const char *help) {
  if (r->failure) return report_unreadable(r->c, r->path, r->failure);
  Diagnostic *error =
      report_error(r->c->diagnostics, CODE_INPUT, NO_LOC, "`%s` %s", r->path, fault);
  if (help) add_help(error, "%s", help);
  return false;
}

// Gives how many of the bytes there were.
static int64_t read_into(Reader *r, void *bytes, int64_t count) {
  int64_t got = (int64_t)fread(bytes, 1, (size_t)count, r->file);
  if (ferror(r->file)) r->failure = errno;
  r->unread -= got;
  return got;
}

// False when the file ends first.
static bool read_piece(Reader *r, int64_t count) {
  char *piece = arena_alloc(r->c->arena, (size_t)count, 1);
  r->at = piece;
  r->end = piece + read_into(r, piece, count);
  return r->end - r->at == count;
}

static bool comes_next(const Reader *r, const char *word) {
  size_t length = strlen(word);
  return (size_t)(r->end - r->at) >= length && memcmp(r->at, word, length) == 0;
}

static void skip_space(Reader *r) {
  while (r->at < r->end && isspace((unsigned char)*r->at)) r->at++;
}

static bool take(Reader *r, const char *word) {
  skip_space(r);
  if (!comes_next(r, word)) return false;
  r->at += strlen(word);
  return true;
}

static const char *take_string(Reader *r) {
  if (!take(r, "'") && !take(r, "\"")) return NULL;
  const char *start = r->at, *stop = memchr(start, start[-1], (size_t)(r->end - start));
  if (!stop) return NULL;
  r->at = stop + 1;
  return arena_string(r->c->arena, start, (size_t)(stop - start));
}

static bool take_length(Reader *r, int64_t *length) {
  skip_space(r);
  const char *start = r->at;
  for (*length = 0; r->at < r->end && isdigit((unsigned char)*r->at); r->at++)
    if (__builtin_mul_overflow(*length, 10, length) ||
        __builtin_add_overflow(*length, *r->at - '0', length))
      return false;
  if (r->at == start) return false;
  take(r, "L"); // as Python 2 wrote it
  return true;
}

static bool take_shape(Reader *r) {
  if (r->has_shape || !take(r, "(")) return false;
  r->has_shape = true;
  while (!take(r, ")")) {
    int64_t length = 0;
    if (r->tensor->dims.count == MAX_AXES || !take_length(r, &length)) return false;
    VEC_PUSH(r->c->arena, r->tensor->dims, length);
    if (!take(r, ",")) return take(r, ")");
  }
  return true;
}

static bool take_field(Reader *r) {
  const char *key = take_string(r);
  if (!key || !take(r, ":")) return false;
  if (same_string(key, "shape")) return take_shape(r);
  if (same_string(key, "descr")) {
    r->descr = take(r, "[") ? "[" : take_string(r);
    return r->descr;
  }
  r->has_order = true;
  r->fortran_order = take(r, "True");
  return same_string(key, "fortran_order") && (r->fortran_order || take(r, "False"));
}

static bool take_dict(Reader *r) {
  if (!take(r, "{")) return false;
  while (!take(r, "}")) {
    if (!take_field(r)) return false;
    if (take(r, "}")) break;
    if (!take(r, ",")) return false;
  }
  skip_space(r);
  return r->at == r->end && r->descr && r->has_order && r->has_shape;
}

static bool find_elem(Reader *r) {
  bool has_order = *r->descr && strchr("<>=|", *r->descr);
  const char *code = r->descr + has_order;
  r->swapped = has_order && strchr("<>", *r->descr) && *r->descr != NATIVE_ORDER;
  for (int elem = 0; elem < COUNT_OF(type_codes); elem++) {
    r->tensor->elem = (Elem)elem;
    if (same_string(code, type_codes[elem])) return true;
  }
  const char *help = "convert it before saving, as with `x.astype(np.float32)`";
  if (*code == 'O') return refuse(r, "holds pickled Python objects, not numbers", help);
  if (*code == 'c') return refuse(r, "holds complex numbers", "save `x.real` and `x.imag` apart");
  return refuse(
      r, arena_printf(r->c->arena, "has the type `%.20s`, which is no type of Peak", r->descr),
      help);
}

static bool take_magic(Reader *r) {
  const char *help = "save the array with `np.save`";
  read_piece(r, MAGIC_BYTES);
  if (r->at == r->end) return refuse(r, "is empty", help);
  if (comes_next(r, "PK"))
    return refuse(r, "is a zip archive, such as .npz or .pt, not a .npy file", help);
  if (comes_next(r, "\x1f\x8b")) return refuse(r, "is compressed", "unpack it with `gunzip`");
  if (comes_next(r, "\x80")) return refuse(r, "is a pickle, not a .npy file", help);
  if (comes_next(r, "versio") && read_piece(r, 17) && comes_next(r, "n https://git-lfs"))
    return refuse(r, "is a Git LFS pointer, not the array itself", "run `git lfs pull`");
  return comes_next(r, MAGIC) || refuse(r, "is not a .npy file", help);
}

static bool take_header(Reader *r) {
  static const char cut_off[] = "is cut off in its header";
  if (!read_piece(r, 2)) return refuse(r, cut_off, NULL);
  if (*r->at < 1 || *r->at > 3) return refuse(r, "has a .npy version other than 1, 2 and 3", NULL);
  if (!read_piece(r, *r->at == 1 ? 2 : 4)) return refuse(r, cut_off, NULL);
  int64_t length = 0;
  while (r->at < r->end) length = length << 8 | (unsigned char)*--r->end;
  if (length > MAX_HEADER_BYTES) return refuse(r, "has a damaged header", NULL);
  if (!read_piece(r, length)) return refuse(r, cut_off, NULL);
  bool sound = take_dict(r);
  if (r->descr && same_string(r->descr, "["))
    return refuse(r, "holds records, not plain numbers", "save each field as an array of its own");
  return sound ? find_elem(r) : refuse(r, "has a damaged header", NULL);
}

// Walks the file's elements in their order, in which the first axis moves fastest.
static void copy_from_fortran_order(const char *from, const Tensor *tensor) {
  int64_t position[MAX_AXES] = {0}, strides[MAX_AXES], stride = elem_bytes(tensor->elem);
  size_t width = (size_t)stride;
  for (int axis = tensor->dims.count - 1; axis >= 0; axis--) {
    strides[axis] = stride;
    stride *= tensor->dims.items[axis];
  }
  int64_t offset = 0;
  for (const char *end = from + stride; from < end; from += width) {
    memcpy((char *)tensor->data + offset, from, width);
    for (int axis = 0; axis < tensor->dims.count; axis++) {
      offset += strides[axis];
      if (++position[axis] < tensor->dims.items[axis]) break;
      offset -= strides[axis] * position[axis];
      position[axis] = 0;
    }
  }
}

static void swap_bytes(unsigned char *data, int64_t bytes, int width) {
  for (unsigned char *element = data; element < data + bytes; element += width) {
    for (int i = 0; i < width / 2; i++) {
      unsigned char low = element[i];
      element[i] = element[width - 1 - i];
      element[width - 1 - i] = low;
    }
  }
}

// Gives how many of their bytes there were.
static int64_t read_elements(Reader *r, int64_t bytes) {
  allocate_tensor(r->c->arena, r->tensor);
  if (!r->fortran_order || !bytes) return read_into(r, r->tensor->data, bytes);
  Arena scratch = arena_like(r->c->arena);
  char *as_stored = arena_alloc(&scratch, (size_t)bytes, 1);
  int64_t got = read_into(r, as_stored, bytes);
  if (got == bytes) copy_from_fortran_order(as_stored, r->tensor);
  arena_free(&scratch);
  return got;
}

static bool take_elements(Reader *r) {
  Tensor *tensor = r->tensor;
  int64_t bytes = tensor_bytes(tensor);
  int64_t found = r->unread < bytes ? r->unread : read_elements(r, bytes);
  if (found < bytes)
    return refuse(r,
                  arena_printf(r->c->arena, "is cut off: it has too little data for %s",
                               tensor_type_name(r->c->arena, tensor)),
                  "save or copy it again");
  unsigned char *data = tensor->data;
  if (r->swapped) swap_bytes(data, bytes, elem_bytes(tensor->elem));
  if (tensor->elem == ELEM_BOOL)
    for (int64_t i = 0; i < bytes; i++) data[i] = data[i] != 0;
  return true;
}

// Takes over `file`, which is NULL when it could not be opened.
static bool read_stream(Compiler *c, const char *path, FILE *file, int64_t length, Tensor *tensor) {
  if (!file) return report_unreadable(c, path, errno);
  *tensor = (Tensor){0};
  Reader r = {.c = c, .path = path, .file = file, .unread = length, .tensor = tensor};
  bool sound = take_magic(&r) && take_header(&r) && take_elements(&r);
  if (file != stdin) fclose(file);
  return sound;
}

bool parse_npy(Compiler *c, const char *path, const char *bytes, size_t length, Tensor *tensor) {
  return read_stream(c, path, fmemopen((void *)bytes, length, "r"), (int64_t)length, tensor);
}

bool read_npy(Compiler *c, const char *path, Tensor *tensor) {
  FILE *file = same_string(path, "-") ? stdin : fopen(path, "re");
  struct stat facts;
  bool has_length = file && fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode);
  return read_stream(c, path, file, has_length ? facts.st_size : INT64_MAX, tensor);
}

Text npy_header(Arena *arena, const Tensor *tensor) {
  enum { BEFORE_DICT = MAGIC_BYTES + 4 };
  Text dict = {.arena = arena}, header = {.arena = arena};
  text_printf(&dict, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
              elem_bytes(tensor->elem) == 1 ? '|' : NATIVE_ORDER, type_codes[tensor->elem]);
  VEC_EACH (length, tensor->dims) text_printf(&dict, "%" PRId64 ", ", *length);
  text_put(&dict, "), }");
  while ((BEFORE_DICT + dict.length + 1) % HEADER_ALIGNMENT) text_put(&dict, " ");
  text_put(&dict, "\n");
  unsigned char version_and_length[] = {1, 0, dict.length & 0xFF, dict.length >> 8};
  text_put(&header, MAGIC);
  text_append(&header, version_and_length, sizeof version_and_length);
  text_put(&header, text_string(&dict));
  return header;
}
