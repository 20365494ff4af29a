#define _POSIX_C_SOURCE 200809L

#include "tests.h"

#ifdef _WIN32

#include <windows.h>

static char *reserve_guard_page(void) {
    const size_t page_size = 4096;
    char *pages = VirtualAlloc(NULL, 2 * page_size, MEM_RESERVE, PAGE_NOACCESS);
    CHECK(pages && VirtualAlloc(pages, page_size, MEM_COMMIT, PAGE_READWRITE));
    return pages + page_size;
}

#else

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static char *reserve_guard_page(void) {
    const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    int zeros = open("/dev/zero", O_RDWR);
    char *pages = mmap(NULL, 2 * page_size, PROT_NONE, MAP_PRIVATE, zeros, 0);
    CHECK(pages != MAP_FAILED && close(zeros) == 0 && mprotect(pages, page_size, PROT_READ | PROT_WRITE) == 0);
    return pages + page_size;
}

#endif

char *guard_page(void) {
    static char *page;
    if (!page) page = reserve_guard_page();
    return page;
}
