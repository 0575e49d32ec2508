// Tells a caller who asked for it which check failed, and where that is in the source.
#include "call.h"

static void fill_in(char *text, size_t room, const char *pattern, const int64_t *values,
                    int value_count) {
  enum { LONGEST_NUMBER = 21 };
  size_t length = 0;
  int used = 0;
  while (*pattern && length + LONGEST_NUMBER < room) {
    if (used < value_count && pattern[0] == '{' && pattern[1] == '}') {
      length += (size_t)snprintf(text + length, LONGEST_NUMBER, "%lld", (long long)values[used++]);
      pattern += 2;
    } else {
      text[length++] = *pattern++;
    }
  }
  text[length] = 0;
}

void pk_describe_failure(const PkSite *sites, const PkFailure *failure, pk_fault *fault) {
  const PkSite *site = &sites[failure->site];
  const char *strings = (const char *)sites;
  fault->code = strings + site->code;
  fault->file = site->file ? strings + site->file : NULL;
  fault->line = site->line;
  fault->column = site->column;
  fault->site = (int32_t)failure->site;
  fill_in(fault->message, sizeof fault->message, strings + site->message, failure->values,
          site->value_count);
}
