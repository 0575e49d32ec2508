#include "driver/cli/progress.h"

#include "driver/cli/messages.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_COLUMNS = 24, COLUMNS_BEFORE_LABEL = BAR_COLUMNS + 8, USUAL_COLUMNS = 80 };

void show_progress(double fraction, const char *label) {
  if (!errors_go_to_terminal()) return;
  struct winsize window = {0};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  // A line that wraps could not be drawn over.
  int room = (window.ws_col ? window.ws_col : USUAL_COLUMNS) - COLUMNS_BEFORE_LABEL - 1;
  if (room < 0) return;
  char bar[BAR_COLUMNS + 1] = "";
  for (int i = 0; i < BAR_COLUMNS; i++) bar[i] = i < (int)(fraction * BAR_COLUMNS) ? '#' : '-';
  fprintf(stderr, "\r[%s] %3d%% %.*s\x1b[K", bar, (int)(100 * fraction), room, label);
}

void clear_progress(void) {
  if (errors_go_to_terminal()) fputs("\r\x1b[K", stderr);
}
