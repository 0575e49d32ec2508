#include "ir/support/spelling.h"

#include "ir/support/text.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_COMPARED = 48, MOST_LISTED = 12 };

static int smaller(int a, int b) { return a < b ? a : b; }

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Counts insertions, deletions, replacements and swaps of neighbours. Case makes no difference.
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
  int edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
  for (int i = 0; i <= a_length; i++) edits[i][0] = i;
  for (int j = 0; j <= b_length; j++) edits[0][j] = j;
  for (int i = 1; i <= a_length; i++) {
    for (int j = 1; j <= b_length; j++) {
      int best = edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
      best = smaller(best, 1 + smaller(edits[i - 1][j], edits[i][j - 1]));
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        best = smaller(best, edits[i - 2][j - 2] + 1);
      edits[i][j] = best;
    }
  }
  return edits[a_length][b_length];
}

const char *nearest_name(const char *name, StringList candidates) {
  int length = (int)strnlen(name, LONGEST_COMPARED + 1);
  if (length > LONGEST_COMPARED) return NULL;
  const char *nearest = NULL;
  int allowed = length / 3;
  VEC_EACH (candidate, candidates) {
    int other = (int)strnlen(*candidate, LONGEST_COMPARED + 1);
    if (other > LONGEST_COMPARED || other > length + allowed || other < length - allowed) continue;
    int edits = edit_distance(name, length, *candidate, other);
    if (edits > allowed) continue;
    nearest = *candidate;
    allowed = edits - 1;
  }
  return nearest;
}

const char *list_names(Arena *arena, StringList names, const char *conjunction) {
  Text text = {.arena = arena};
  int shown = smaller(names.count, MOST_LISTED);
  for (int i = 0; i < shown; i++) {
    if (i > 0 && i == names.count - 1)
      text_printf(&text, " %s ", conjunction);
    else if (i > 0)
      text_put(&text, ", ");
    text_printf(&text, "`%s`", names.items[i]);
  }
  if (shown < names.count) text_printf(&text, " %s %d more", conjunction, names.count - shown);
  return text_string(&text);
}

int index_of_name(StringList names, const char *name) {
  for (int i = 0; i < names.count; i++)
    if (same_string(names.items[i], name)) return i;
  return -1;
}
