/* What standard C lacks, for Windows and for POSIX systems. */
#ifndef RUSH_SYSTEM_H
#define RUSH_SYSTEM_H

#include <stdbool.h>
#include <stdio.h>

/* Has the terminal take UTF-8 and escape codes. */
void prepare_terminal(void);
bool is_terminal(FILE *stream);
/* A clock that never goes back. */
double now_ms(void);
bool is_path_separator(char letter);

#endif
