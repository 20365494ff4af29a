/* Preloaded, it gives a process small limits: a file of /proc is read from the folder $FAKE_PROC instead,
 * if that has one of the same name. */
#define _GNU_SOURCE

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    char fake[PATH_MAX];
    if (strncmp(path, "/proc/", strlen("/proc/")) == 0) {
        snprintf(fake, sizeof fake, "%s%s", getenv("FAKE_PROC"), strrchr(path, '/'));
        if (access(fake, R_OK) == 0) path = fake;
    }
    return openat(AT_FDCWD, path, flags, mode);
}
