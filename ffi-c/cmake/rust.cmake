# Finds Rust, and sets:
#   rust_target  cargo's --target, or nothing for this machine
#   rust_triple  the platform that is built for, either way
#   rust_flags   what that platform needs in RUSTFLAGS

# An IDE's PATH often lacks rustup's folder.
find_program(PLAYERTHREE_CARGO cargo PATHS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin"
  NO_CMAKE_FIND_ROOT_PATH)
get_filename_component(cargo_dir "${PLAYERTHREE_CARGO}" DIRECTORY)
find_program(PLAYERTHREE_RUSTC rustc HINTS "${cargo_dir}" NO_CMAKE_FIND_ROOT_PATH)
if(NOT PLAYERTHREE_CARGO OR NOT PLAYERTHREE_RUSTC)
  message(FATAL_ERROR "Building PlayerThree needs Rust's cargo and rustc. Install them, or unpack a release archive "
                      "and use find_package(playerthree CONFIG).")
endif()

execute_process(COMMAND "${PLAYERTHREE_RUSTC}" --print host-tuple WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  OUTPUT_VARIABLE rust_host OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "${PLAYERTHREE_RUSTC} does not run, or is older than the rust-version in PlayerThree's Cargo.toml.")
endif()

if(PLAYERTHREE_RUST_TARGET)
  set(rust_triple "${PLAYERTHREE_RUST_TARGET}")
elseif(CMAKE_SYSTEM_NAME STREQUAL "Darwin" AND CMAKE_OSX_ARCHITECTURES)
  if(NOT CMAKE_OSX_ARCHITECTURES MATCHES "^(arm64|x86_64)$")
    message(FATAL_ERROR "PlayerThree builds for one of arm64 and x86_64 at a time, not ${CMAKE_OSX_ARCHITECTURES}.")
  endif()
  string(REPLACE arm64 aarch64 rust_triple "${CMAKE_OSX_ARCHITECTURES}-apple-darwin")
elseif(MSVC AND CMAKE_C_COMPILER_ARCHITECTURE_ID STREQUAL "ARM64")
  message(FATAL_ERROR "PlayerThree does not support Windows on arm64.")
elseif(MSVC AND CMAKE_C_COMPILER_ARCHITECTURE_ID STREQUAL "x64")
  set(rust_triple x86_64-pc-windows-msvc)
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "To cross-compile PlayerThree, set PLAYERTHREE_RUST_TARGET, for example to aarch64-unknown-linux-gnu.")
else()
  set(rust_triple "${rust_host}")
endif()

set(rust_target "")
if(NOT rust_triple STREQUAL rust_host)
  set(rust_target "${rust_triple}")
endif()

set(rust_flags "")
if(rust_triple MATCHES "musl$")
  # Rust links musl statically by default, and then makes no shared library.
  set(rust_flags -Ctarget-feature=-crt-static)
elseif(rust_triple MATCHES "-windows-")
  # Otherwise the static library needs an import library that only cargo knows where to find.
  set(rust_flags --cfg=windows_raw_dylib)
endif()

# The system libraries that the static library needs. Nothing is built yet, so rustc can speak only
# for the standard library, and what our dependencies add is listed here.
function(playerthree_native_libs result)
  set(probe "${PROJECT_BINARY_DIR}/probe")
  file(WRITE "${probe}.rs" "")
  execute_process(
    COMMAND "${PLAYERTHREE_RUSTC}" "${probe}.rs" -o "${probe}.a" --crate-type staticlib --target ${rust_triple}
            ${rust_flags} "--print=native-static-libs=${probe}.txt"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" RESULT_VARIABLE failed ERROR_VARIABLE log)
  if(failed)
    message(FATAL_ERROR "rustc cannot build for ${rust_triple}:\n${log}")
  endif()
  file(READ "${probe}.txt" libs)
  file(REMOVE "${probe}.rs" "${probe}.a" "${probe}.txt")
  string(REGEX MATCHALL "(-framework )?[^ \r\n]+" libs "${libs}")
  # The compiler adds its own runtime, and naming it here would defeat -static and -static-libgcc.
  list(FILTER libs EXCLUDE REGEX "^(-lc|-lgcc_s|-lSystem|/defaultlib:.*)$")
  if(WIN32)
    list(APPEND libs advapi32 bcrypt crypt32)
  elseif(APPLE AND PLAYERTHREE_POSTGRES)
    list(APPEND libs "-framework CoreFoundation" "-framework Security" "-framework SystemConfiguration")
  endif()
  set(${result} "${libs}" PARENT_SCOPE)
endfunction()
