/* Prints the KiB of machine code that the first JS load maps. Usage: warm_up cold|warm fuel|no-handlers */
#include "probe.h"

static unsigned long code_kib(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    unsigned long bytes = 0, start, end;
    char access[5];
    while (fscanf(maps, "%lx-%lx %4s%*[^\n]", &start, &end, access) == 3) {
        if (access[2] == 'x') bytes += end - start;
    }
    fclose(maps);
    return bytes >> 10;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    bool has_fuel = is(argv[2], "fuel");
    configure(1, !has_fuel);
    if (is(argv[1], "warm")) OK(has_fuel ? p3_warm_up_for_fuel(&error) : p3_warm_up(&error));

    unsigned long before = code_kib();
    p3_policy_desc desc = {.struct_size = sizeof desc, .runtime = P3_JS, .code = probe_code(P3_JS), .fuel = has_fuel ? 10000000 : 0};
    p3_policy *policy;
    OK(p3_policy_load(&desc, &policy, &error));
    ask(policy, NEXT);
    printf("%lu\n", code_kib() - before);
    p3_policy_free(policy);
    return 0;
}
