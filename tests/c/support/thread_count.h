/* Apart from support.h, for a program that must not link the library. */
#ifndef TEST_THREAD_COUNT_H
#define TEST_THREAD_COUNT_H

#include <dirent.h>

static inline int thread_count(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

#endif
