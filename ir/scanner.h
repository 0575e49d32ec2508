// The tokens of printed IR, for reader.c. After the first error every function fails quietly, so a
// reader need only check `failed` where it loops or follows a pointer.
#pragma once

#include "ir/scalar.h"

typedef struct Scanner {
  Compiler *c;
  const Source *source;
  const char *at;
  bool failed;
} Scanner;

void scan_fail(Scanner *s, const char *expected);
// The next character that is not white space; 0 at the end or after an error.
char scan_peek(Scanner *s);
// Takes this word or mark if it comes next.
bool scan_accept(Scanner *s, const char *token);
void scan_expect(Scanner *s, const char *token);
// These give "" or 0 on an error.
const char *scan_word(Scanner *s);
const char *scan_string(Scanner *s);
int64_t scan_int(Scanner *s, int64_t lowest, int64_t highest);
Elem scan_elem(Scanner *s);
Scalar scan_scalar(Scanner *s);
