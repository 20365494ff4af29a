/* Apart from support.h, for a program that must not link the library. */
#ifndef TEST_THREAD_COUNT_H
#define TEST_THREAD_COUNT_H

#ifdef _WIN32

#include <windows.h>

#include <tlhelp32.h>

static inline int thread_count(void) {
    HANDLE threads = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 thread = {.dwSize = sizeof thread};
    int count = 0;
    for (BOOL found = Thread32First(threads, &thread); found; found = Thread32Next(threads, &thread)) {
        count += thread.th32OwnerProcessID == GetCurrentProcessId();
    }
    CloseHandle(threads);
    return count;
}

#else

#include <dirent.h>

static inline int thread_count(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

#endif

#endif
