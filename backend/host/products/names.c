// The names that C, C++ and their libraries have taken.
#include "backend/host/products/names.h"

#include "backend/host/products/header.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

static const char KEYWORDS[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq "
    "nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "restrict "
    "return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using "
    "virtual void volatile wchar_t while xor xor_eq";

// Macros without arguments, and types, which spoil a name wherever it stands.
static const char MACROS[] =
    "BUFSIZ CHAR_BIT EDOM EOF ERANGE EXIT_FAILURE EXIT_SUCCESS FILE HUGE_VAL I INFINITY M_E M_PI "
    "NAN "
    "NULL complex errno imaginary linux math_errhandling noreturn stderr stdin stdout unix "
    "pk_context pk_device pk_fault";

// Functions that the library's own symbols do not show, being macros or linked statically.
static const char HIDDEN_FUNCTIONS[] =
    "alloca assert at_quick_exit atexit fpclassify isfinite isgreater isgreaterequal isless "
    "islessequal islessgreater isnormal isunordered main offsetof pthread_atfork signbit std "
    "va_arg "
    "va_copy va_end va_list va_start pk_device_free pk_mesh_mpi pk_mesh_threads";

// What generated code and the runtime (stdlib/runtime/system.h) call.
static const char RUNTIME_IMPORTS[] = "close dlopen flockfile fma fmaf free funlockfile fwrite "
                                      "getauxval getenv getpid madvise malloc "
                                      "memcpy memmove memset open read sched_yield snprintf stderr "
                                      "strchr strlen strrchr strtod strtol";

static bool is_reserved(const char *name) {
  return (name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]))) ||
         has_word(KEYWORDS, name) || has_word(MACROS, name) || starts_with(name, "PK_") ||
         starts_with(name, "PEAK_");
}

static bool is_integer_type(const char *name) {
  return has_word("size_t ptrdiff_t max_align_t", name) ||
         (ends_with(name, "_t") && (starts_with(name, "int") || starts_with(name, "uint")));
}

bool is_unfit_parameter(const char *name) {
  return is_reserved(name) || is_integer_type(name) || same_string(name, "ctx") ||
         ends_with(name, "_MAX") || ends_with(name, "_MIN");
}

bool is_in_c_library(const char *name) {
  void *library = dlopen("libm.so.6", RTLD_LAZY | RTLD_LOCAL); // which depends on libc
  bool found = library && dlsym(library, name);
  if (library) dlclose(library);
  return found;
}

static bool is_of_openmp(const char *symbol) {
  return starts_with(symbol, "GOMP_") || starts_with(symbol, "omp_");
}

static const char *symbol_owner(const char *symbol) {
  if (has_word(KEYWORDS, symbol)) return "a keyword of C or C++";
  if (is_of_openmp(symbol)) return "a name of OpenMP";
  if (is_in_c_library(symbol) || has_word(HIDDEN_FUNCTIONS, symbol) || is_integer_type(symbol))
    return "a name of the C library";
  return is_reserved(symbol) ? "a reserved name in C" : NULL;
}

static bool is_identifier_start(const char *prefix) {
  for (const char *at = prefix; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '_') return false;
  return !isdigit((unsigned char)prefix[0]);
}

bool check_symbols(Compiler *c, FunctionList entries, const char *prefix) {
  int errors = c->diagnostics->error_count;
  if (!prefix) prefix = "";
  if (!is_identifier_start(prefix)) {
    report_error(c->diagnostics, CODE_USAGE, NO_LOC, "the prefix `%s` cannot begin a C name",
                 prefix);
    return false;
  }
  Map queries = {.arena = c->arena};
  VEC_EACH (entry, entries)
    map_put_string(&queries, arena_printf(c->arena, "%s" WORKSPACE_SUFFIX, (*entry)->name), *entry);
  VEC_EACH (entry, entries) {
    const Function *f = *entry, *other = map_get_string(&queries, f->name);
    const char *symbol = arena_printf(c->arena, "%s%s", prefix, f->name),
               *owner = symbol_owner(symbol);
    if (owner)
      add_help(report_error(c->diagnostics, CODE_DUPLICATE_NAME, f->loc, "the symbol `%s` is %s",
                            symbol, owner),
               "rename the entry, or put something before each symbol, as with `--prefix my_`");
    else if (other)
      add_help(report_error(c->diagnostics, CODE_DUPLICATE_NAME, f->loc,
                            "the symbol `%s` is the workspace function of `%s`", symbol,
                            other->name),
               "rename one of the two");
  }
  return c->diagnostics->error_count == errors;
}

static bool is_of_runtime(const char *symbol) {
  return starts_with(symbol, "pk_") || starts_with(symbol, "pthread_") || is_of_openmp(symbol) ||
         has_word(RUNTIME_IMPORTS, symbol);
}

static bool is_exported_by(Arena *arena, FunctionList entries, const char *prefix,
                           const char *symbol) {
  VEC_EACH (entry, entries) {
    const char *name = arena_printf(arena, "%s%s", prefix, (*entry)->name);
    if (same_string(symbol, name) ||
        same_string(symbol, arena_printf(arena, "%s" WORKSPACE_SUFFIX, name)))
      return true;
  }
  return false;
}

ExternSymbolList extern_symbols(Arena *arena, FunctionList entries) {
  ExternSymbolList list = {0};
  Map seen = {.arena = arena};
  VEC_EACH (entry, entries) {
    FunctionList reached = reachable_functions(arena, *entry);
    VEC_EACH (f, reached) {
      const char *names[] = {(*f)->symbol, (*f)->query};
      for (int i = 0; i < COUNT_OF(names); i++) {
        if (!names[i] || map_get_string(&seen, names[i])) continue;
        map_put_string(&seen, names[i], *f);
        VEC_PUSH(arena, list, (ExternSymbol){names[i], (*f)->loc});
      }
    }
  }
  return list;
}

bool check_extern_symbols(Compiler *c, FunctionList entries, const char *prefix) {
  int errors = c->diagnostics->error_count;
  ExternSymbolList symbols = extern_symbols(c->arena, entries);
  VEC_EACH (symbol, symbols) {
    if (is_of_runtime(symbol->name))
      add_help(report_error(c->diagnostics, CODE_EXTERN, symbol->loc,
                            "the symbol `%s` is taken by Peak's runtime", symbol->name),
               "give the C function another name");
    else if (is_exported_by(c->arena, entries, prefix, symbol->name))
      add_help(report_error(c->diagnostics, CODE_DUPLICATE_NAME, symbol->loc,
                            "the symbol `%s` is also that of an entry", symbol->name),
               "rename the entry, or put something before its symbol, as with `--prefix my_`");
  }
  return c->diagnostics->error_count == errors;
}
