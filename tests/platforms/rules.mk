# The tests for Windows and arm64. They take too long for CI.
.PHONY: test-windows test-arm64 test-lockstep cross-windows cross-arm64 cross-programs

# These are the usual tests, with C on the other platform and Node on this one.
SHARED_TESTS := $(patsubst %,tests/%.test.mjs,sandbox/cases sandbox/snapshots sandbox/saves)
PLATFORM_TESTS := $(SHARED_TESTS) $(patsubst %,tests/platforms/slow/%.test.mjs,programs server lockstep)

cross-programs: $(addprefix $(C_OUT)/,rush api_test cpp_test driver saves server)

$(C_OUT)/cpp_test: $(wildcard tests/cpp/api/*.cpp)
	$(CXX) -std=c++17 $(STRICT) -o $@ $^ $(LINK_SHARED)

$(C_OUT)/counting_driver: tests/c/drivers/driver.c tests/c/support/support.c tests/platforms/wine/cycle_count.c
	$(COMPILE_C) $(LINK_STATIC)

WINDOWS_OUT := target/cross/windows
WINDOWS_LIBS := -ladvapi32 -lbcrypt -lcrypt32 -lntdll -lsecur32 -luserenv -lws2_32
cross-windows:
	tests/platforms/build.sh windows
	$(MAKE) --no-print-directory --old-file=rust cross-programs $(WINDOWS_OUT)/counting_driver C_OUT=$(WINDOWS_OUT) \
		CC='x86_64-w64-mingw32-gcc-posix -static' CXX='x86_64-w64-mingw32-g++-posix -static' \
		LINK_SHARED='$(WINDOWS_OUT)/manifest.o $(WINDOWS_OUT)/libplayerthree.dll.a' \
		LINK_STATIC='-DP3_STATIC $(WINDOWS_OUT)/libplayerthree.a $(WINDOWS_LIBS)'

ARM64_OUT := target/cross/arm64
cross-arm64:
	tests/platforms/build.sh arm64
	$(MAKE) --no-print-directory --old-file=rust cross-programs C_OUT=$(ARM64_OUT) OUT=$(ARM64_OUT) \
		CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ LINK_SHARED='-L$(ARM64_OUT) -lplayerthree'

test-windows: programs postgres cross-windows
	tests/platforms/run.sh windows $(PLATFORM_TESTS) tests/platforms/slow/windows-clock.test.mjs

test-arm64: programs postgres cross-arm64
	tests/platforms/run.sh arm64 $(PLATFORM_TESTS)

# Each of the three restores what each has written.
test-lockstep: programs cross-windows cross-arm64
	tests/platforms/run.sh windows,arm64 tests/platforms/slow/lockstep.test.mjs
