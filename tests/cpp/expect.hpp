// A test registry that needs neither exceptions nor RTTI.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

struct Test {
    const char *name;
    void (*run)();
};

inline std::vector<Test> tests;

#define TEST(name)                                                                \
    static void name();                                                           \
    static const bool name##_registered = (tests.push_back({#name, name}), true); \
    static void name()

#define EXPECT(...)         \
    ((__VA_ARGS__) ? void() \
                   : (std::fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #__VA_ARGS__), std::_Exit(1)))

inline void run_tests() {
    for (const Test &test : tests) {
        test.run();
        std::printf("ok %s\n", test.name);
    }
}
