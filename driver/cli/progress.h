// A progress bar on standard error. It is drawn only on a terminal.
#pragma once

// `fraction` runs from 0 to 1.
void show_progress(double fraction, const char *label);
void clear_progress(void);
