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

// Asks the library itself. A product that defined such a name would take its place in a program.
static bool is_in_c_library(const char *name) {
  void *library = dlopen("libm.so.6", RTLD_LAZY | RTLD_LOCAL); // which depends on libc
  bool found = library && dlsym(library, name);
  if (library) dlclose(library);
  return found;
}

static const char *symbol_owner(const char *symbol) {
  if (has_word(KEYWORDS, symbol)) return "a keyword of C or C++";
  if (starts_with(symbol, "GOMP_") || starts_with(symbol, "omp_")) return "a name of OpenMP";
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
