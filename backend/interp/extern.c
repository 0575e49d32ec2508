// Calls extern kernels: C functions in the user's libraries, whose signatures are known only now.
#include "backend/interp/faults.h"

#include <dlfcn.h>
#include <ffi.h>
#include <inttypes.h>
#include <peak.h>
#include <string.h>

typedef void (*CFunction)(void);

typedef struct Symbols {
  CFunction kernel, query;
} Symbols;

typedef struct CArguments {
  Arena *arena;
  VEC(ffi_type *) types;
  VEC(void *) values;
} CArguments;

static bool open_libraries(Run *run) {
  VEC_EACH (path, run->options->libraries) {
    // With no slash, dlopen would search the system's folders and not the current one.
    void *library = strchr(*path, '/')
                        ? NULL
                        : dlopen(arena_printf(run->arena, "./%s", *path), RTLD_NOW | RTLD_NODELETE);
    if (!library) library = dlopen(*path, RTLD_NOW | RTLD_NODELETE);
    if (!library) {
      report_error(run->c->diagnostics, CODE_IO, NO_LOC, "cannot load the library: %s", dlerror());
      return false;
    }
    VEC_PUSH(run->arena, run->libraries, library);
  }
  return true;
}

void close_libraries(Run *run) {
  VEC_EACH (library, run->libraries) dlclose(*library);
}

static bool find_symbol(Run *run, const Function *f, const char *name, CFunction *function) {
  VEC_EACH (library, run->libraries) {
    void *address = dlsym(*library, name);
    memcpy((void *)function, (void *)&address, sizeof address);
    if (address) return true;
  }
  add_help(report_error(run->c->diagnostics, CODE_EXTERN, f->loc,
                        "no linked library defines the symbol `%s`", name),
           "name the shared library that does with `--link`");
  return false;
}

bool link_extern_kernels(Run *run, int count, Function *const *functions) {
  if (!open_libraries(run)) return false;
  for (int i = 0; i < count; i++) {
    const Function *f = functions[i];
    if (f->kind != FUNCTION_EXTERN) continue;
    Symbols *symbols = NEW(run->arena, Symbols);
    if (!find_symbol(run, f, f->symbol, &symbols->kernel) ||
        (f->query && !find_symbol(run, f, f->query, &symbols->query)))
      return false;
    map_put_pointer(&run->symbols, f, symbols);
  }
  return true;
}

static ffi_type *c_type(Elem elem) {
  bool is_signed = elem_is_integer(elem) && elem_is_signed(elem);
  if (elem == ELEM_F32) return &ffi_type_float;
  if (elem == ELEM_F64) return &ffi_type_double;
  switch (elem_bytes(elem)) {
  case 1: return is_signed ? &ffi_type_sint8 : &ffi_type_uint8;
  case 2: return is_signed ? &ffi_type_sint16 : &ffi_type_uint16;
  case 4: return is_signed ? &ffi_type_sint32 : &ffi_type_uint32;
  default: return is_signed ? &ffi_type_sint64 : &ffi_type_uint64;
  }
}

static void pass_scalar(CArguments *arguments, Scalar scalar) {
  void *room = NEW(arguments->arena, uint64_t);
  store_scalar(scalar, room, 0);
  VEC_PUSH(arguments->arena, arguments->types, c_type(scalar.elem));
  VEC_PUSH(arguments->arena, arguments->values, room);
}

static void pass_pointer(CArguments *arguments, void *pointer) {
  void **room = NEW(arguments->arena, void *);
  *room = pointer;
  VEC_PUSH(arguments->arena, arguments->types, &ffi_type_pointer);
  VEC_PUSH(arguments->arena, arguments->values, (void *)room);
}

// The sizes, then the integer consts and tunes.
static void pass_integers(CArguments *arguments, const Call *call) {
  for (int i = 0; i < call->f->sizes.count; i++) pass_scalar(arguments, call->sizes[i]);
  VEC_EACH (setting, call->f->settings)
    if (setting->kind != SETTING_TYPE && elem_is_integer(setting->value.elem))
      pass_scalar(arguments, convert_scalar(setting->value, ELEM_I64));
}

static ffi_arg call_c(CFunction function, ffi_type *result_type, const CArguments *arguments) {
  ffi_cif interface;
  ffi_arg result = 0;
  // This fails only for types and conventions that are not passed here.
  ffi_prep_cif(&interface, FFI_DEFAULT_ABI, (unsigned)arguments->types.count, result_type,
               arguments->types.items);
  ffi_call(&interface, function, &result, arguments->values.items);
  return result;
}

static int64_t bytes_of(const Frame *frame, const Value *value) {
  int64_t bytes = value ? scalar_int(datum_of(frame, value).scalar) : 0;
  return bytes < 0 ? 0 : bytes;
}

static bool check_need(Frame *frame, Arena *arena, CFunction query) {
  const Function *f = frame->call->f;
  CArguments arguments = {.arena = arena};
  pass_integers(&arguments, frame->call);
  uint64_t need = call_c(query, &ffi_type_uint64, &arguments);
  int64_t bound = bytes_of(frame, f->workspace_bound);
  if (need <= (uint64_t)bound) return true;
  fault(frame, CODE_EXTERN, f->loc,
        "`%s` asks for %" PRIu64 " bytes of workspace, but the declared bound is %" PRId64,
        f->query, need, bound);
  return false;
}

static bool call_kernel(Frame *frame, Arena *arena, CFunction kernel) {
  const Call *call = frame->call;
  const Function *f = call->f;
  pk_context context = {.threads = 1, .workspace_bytes = (size_t)bytes_of(frame, f->workspace)};
  if (context.workspace_bytes) context.workspace = arena_alloc(arena, context.workspace_bytes, 1);
  CArguments arguments = {.arena = arena};
  pass_pointer(&arguments, &context);
  pass_integers(&arguments, call);
  for (int i = 0; i < f->params.count; i++) pass_scalar(&arguments, call->params[i]);
  for (int i = 0; i < f->operands.count; i++) {
    const View *array = call->arrays[i];
    pass_pointer(&arguments, array ? first_element(array) : NULL);
    if (f->operands.items[i].mode & MODE_OUT) set_states(arena, array, ELEMENT_DEFINED);
  }
  int status = (int)call_c(kernel, &ffi_type_sint, &arguments);
  if (status != 0) fault(frame, CODE_EXTERN, f->loc, "`%s` returned %d", f->symbol, status);
  return status == 0;
}

bool run_extern_kernel(Frame *frame) {
  const Symbols *symbols = map_get_pointer(&frame->run->symbols, frame->call->f);
  Arena arena = arena_like(frame->run->arena);
  bool ok = (!symbols->query || check_need(frame, &arena, symbols->query)) &&
            call_kernel(frame, &arena, symbols->kernel);
  arena_free(&arena);
  return ok;
}
