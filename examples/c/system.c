#define _POSIX_C_SOURCE 200809L

#include "system.h"

#ifdef _WIN32

#include <io.h>
#include <windows.h>

/* Fails unless the stream goes to a console. */
static bool get_console_mode(FILE *stream, DWORD *mode) { return GetConsoleMode((HANDLE)_get_osfhandle(_fileno(stream)), mode); }

void prepare_terminal(void) {
    DWORD mode;
    if (!get_console_mode(stdout, &mode)) return;
    SetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    SetConsoleOutputCP(CP_UTF8);
}

bool is_terminal(FILE *stream) {
    DWORD mode;
    return get_console_mode(stream, &mode);
}

double now_ms(void) {
    LARGE_INTEGER count, per_second;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&per_second);
    return 1e3 * (double)count.QuadPart / (double)per_second.QuadPart;
}

bool is_path_separator(char letter) { return letter == '/' || letter == '\\'; }

#else

#include <time.h>
#include <unistd.h>

void prepare_terminal(void) {}

bool is_terminal(FILE *stream) { return isatty(fileno(stream)); }

double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

bool is_path_separator(char letter) { return letter == '/'; }

#endif
