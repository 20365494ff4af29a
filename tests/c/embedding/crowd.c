/* Holds many policies for tests/process/capacity.test.mjs. tests/process/crowd.mjs is the same in Node,
 * and lists the requests. */
#define _GNU_SOURCE

#include <sys/mman.h>
#include <unistd.h>

#include "probe.h"

static p3_policy *policies[30000];
static size_t count;

static void load_many(p3_value request, p3_writer *reply) {
    p3_limits limits = p3_default_limits();
    limits.ms_per_call = 1000;
    limits.memory_bytes = 1 << 30;
    p3_policy_desc desc = {.struct_size = sizeof desc, .limits = &limits, .code = unhex(p3_value_get(request, "hex"))};
    desc.runtime = p3_value_is(p3_value_get(request, "runtime"), "js") ? P3_JS : P3_WASM;
    size_t end = count + (size_t)p3_value_int(p3_value_get(request, "times"));
    CHECK(end <= COUNT(policies));
    p3_status status = P3_OK;
    while (count < end && (status = p3_policy_load(&desc, &policies[count], &error)) == P3_OK) count++;
    write_last_error(reply, status);
}

static void map_pages(size_t mappings) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, mappings * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    for (size_t i = 0; i < mappings; i += 2) CHECK(mprotect(pages + i * page, page, PROT_READ) == 0);
}

static void answer(p3_value request, p3_writer *reply) {
    p3_value action = p3_value_get(request, "action");
    p3_policy *policy = policies[p3_value_int(p3_value_get(request, "index"))];
    size_t amount = (size_t)p3_value_int(p3_value_get(request, "amount"));
    if (p3_value_is(action, "load")) {
        load_many(request, reply);
    } else if (p3_value_is(action, "call")) {
        p3_call call;
        p3_status status = p3_policy_call_json(policy, str(json(p3_value_get(request, "observation"))), &call, &error);
        write_last_error(reply, status);
        if (status == P3_OK) p3_write_value(reply, "intents", call.intents);
    } else if (p3_value_is(action, "restore")) {
        p3_snapshot *saved;
        OK(p3_policy_snapshot(policy, &saved, &error));
        write_last_error(reply, p3_policy_restore(policy, p3_snapshot_bytes(saved), &error));
        p3_snapshot_free(saved);
    } else if (p3_value_is(action, "keep")) {
        while (count > amount) p3_policy_free(policies[--count]);
    } else if (p3_value_is(action, "map")) {
        map_pages(amount);
    } else {
        CHECK(p3_value_is(action, "cap"));
        OK(p3_configure(&(p3_config){.struct_size = sizeof(p3_config), .memory_cap = amount}, &error));
    }
    p3_write_int(reply, "count", (int64_t)count);
}

int main(void) { return serve(answer); }
