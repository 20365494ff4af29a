/* address_space MIB on|off RUNTIME: with that much address space to spare, and signal handlers on or off,
 * loads policies until one is refused. It prints how many it got. */
#define _GNU_SOURCE

#include <sys/resource.h>
#include <unistd.h>

#include "probe.h"

static rlim_t mapped_bytes(void) {
    unsigned long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%lu", &pages) == 1);
    fclose(file);
    return pages * (rlim_t)sysconf(_SC_PAGESIZE);
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    p3_runtime runtime = is(argv[3], "js") ? P3_JS : P3_WASM;
    configure(0, is(argv[2], "off"));
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_AS, &usual) == 0);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){mapped_bytes() + ((rlim_t)atoi(argv[1]) << 20), usual.rlim_max}) == 0);

    p3_policy *policies[32];
    size_t count = 0;
    p3_status status = P3_OK;
    while (count < COUNT(policies) && (status = try_load(runtime, 1000, &policies[count])) == P3_OK) count++;
    CHECK(status == P3_OK || status == P3_HOST_ERROR);
    for (size_t i = 0; i < count; i++) expect_traps(policies[i]);
    if (count > 0) {
        p3_policy_free(policies[0]);
        expect_traps(load(runtime));
    }

    /* A refusal leaves nothing broken behind. */
    CHECK(setrlimit(RLIMIT_AS, &usual) == 0);
    expect_traps(load(runtime));
    expect_timeout();
    printf("%zu", count);
    return 0;
}
