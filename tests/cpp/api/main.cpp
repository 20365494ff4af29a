#include "../expect.hpp"

int main() { run_tests(); }
