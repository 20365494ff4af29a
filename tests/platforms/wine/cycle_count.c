/* Stands in for QueryThreadCycleTime, which Wine lacks, so that the clock for real Windows can be run. It is linked
 * ahead of the static library, and asks the Linux kernel below Wine for the thread's time. */
#include <stdint.h>

enum { SYS_CLOCK_GETTIME = 228, CLOCK_THREAD_CPUTIME = 3, CYCLES_PER_NANOSECOND = 3 };

/* The library asks only about the thread that calls. */
int QueryThreadCycleTime(void *thread, uint64_t *cycles) {
    (void)thread;
    struct {
        int64_t seconds, nanoseconds;
    } time;
    int64_t result = SYS_CLOCK_GETTIME;
    __asm__ volatile("syscall" : "+a"(result) : "D"((int64_t)CLOCK_THREAD_CPUTIME), "S"(&time) : "rcx", "r11", "memory");
    *cycles = (uint64_t)(CYCLES_PER_NANOSECOND * (1000000000 * time.seconds + time.nanoseconds));
    return result == 0;
}
