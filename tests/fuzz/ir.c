// Fuzzes printed IR: whatever reads must print, and read back again.
#include "ir/printer.h"
#include "ir/reader.h"
#include "tests/fuzz/fuzz.h"

bool try_input(Compiler *c, const Source *input) {
  FunctionList entries = {0}, again = {0};
  if (!read_ir(c, input, &entries)) return false;
  Text text = {.arena = c->arena};
  print_ir(&text, entries.count, entries.items);
  if (!read_ir(c, &(Source){"printed", text_string(&text), text.length}, &again)) abort();
  return true;
}
