// A policy as a C++ author would write it, for a default build with a C++ library.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

static std::vector<int> lengths = {1};
static std::string input, output;

__attribute__((noinline)) static void give_up() { std::abort(); }

extern "C" __attribute__((export_name("alloc"))) char *alloc(int len) {
    input.resize(len);
    return input.data();
}

extern "C" __attribute__((export_name("think"))) uint64_t think(const char *, int len) {
    if (input == "\"fail\"") give_up();
    lengths.push_back(len);
    std::sort(lengths.begin(), lengths.end());
    std::printf("seen %zu, ", lengths.size());
    std::printf("mean %.1f\n", 1.5);
    std::fprintf(stderr, "caf\xc3\xa9\n");
    long long now = std::chrono::system_clock::now().time_since_epoch().count();
    bool has_file = std::fopen("secrets.txt", "r") != nullptr;
    output = "[" + std::to_string(lengths.size()) + "," + std::to_string(now) + "," + std::to_string(has_file) + "," +
             std::to_string(std::random_device()()) + "]";
    return uint64_t(uintptr_t(output.data())) << 32 | output.size();
}
