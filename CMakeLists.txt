# Builds libplayerthree with cargo, for FetchContent and add_subdirectory. It defines
# playerthree::playerthree, as the installed package does, and changes nothing in the parent project.
cmake_minimum_required(VERSION 3.21...3.31)

file(STRINGS Cargo.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(playerthree VERSION ${version} LANGUAGES C)

option(PLAYERTHREE_STATIC "Link PlayerThree statically" OFF)
option(PLAYERTHREE_MCP "Build PlayerThree's MCP endpoint" ON)
option(PLAYERTHREE_POSTGRES "Build PlayerThree's PostgreSQL store" ON)
set(PLAYERTHREE_RUST_TARGET "" CACHE STRING "Rust's name for the target, when it is not this machine")

include(ffi-c/cmake/rust.cmake)

if(PLAYERTHREE_MCP AND PLAYERTHREE_POSTGRES AND NOT rust_target)
  # The Makefile's selection. Another would change the dependencies' features, and so could reuse
  # nothing from a target folder that they share.
  set(selection "--workspace --lib")
else()
  set(selection "--package playerthree-c --no-default-features")
  if(PLAYERTHREE_MCP)
    string(APPEND selection " --features mcp")
  endif()
  if(PLAYERTHREE_POSTGRES)
    string(APPEND selection " --features postgres")
  endif()
endif()

if("$ENV{CARGO_TARGET_DIR}" STREQUAL "")
  set(target_dir "${PROJECT_BINARY_DIR}/cargo")
else()
  get_filename_component(target_dir "$ENV{CARGO_TARGET_DIR}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
endif()
set(PLAYERTHREE_CARGO_TARGET_DIR "${target_dir}" CACHE PATH "Where cargo builds PlayerThree")

# `built` is cargo's name for the library, and `library` our copy of it.
file(STRINGS ffi-c/build.rs abi REGEX "^const ABI_VERSION")
string(REGEX REPLACE ".* = ([0-9]+).*" "\\1" abi "${abi}")
set(out "${PROJECT_BINARY_DIR}/lib")
set(implib "")
if(PLAYERTHREE_STATIC)
  if(rust_triple MATCHES "msvc$")
    set(built playerthree.lib)
  else()
    set(built libplayerthree.a)
  endif()
  set(library "${out}/${built}")
  playerthree_native_libs(native_libs)
  set(properties INTERFACE_COMPILE_DEFINITIONS P3_STATIC)
  add_library(playerthree::playerthree STATIC IMPORTED GLOBAL)
  target_link_libraries(playerthree::playerthree INTERFACE ${native_libs})
else()
  if(WIN32)
    set(built playerthree.dll)
    set(library "${out}/${built}")
    if(rust_triple MATCHES "msvc$")
      set(implib "${out}/playerthree.dll.lib")
    else()
      set(implib "${out}/libplayerthree.dll.a")
    endif()
    set(properties IMPORTED_IMPLIB "${implib}")
  elseif(APPLE)
    set(built libplayerthree.dylib)
    set(library "${out}/libplayerthree.${abi}.dylib")
    set(properties IMPORTED_SONAME "@rpath/libplayerthree.${abi}.dylib")
  else()
    set(built libplayerthree.so)
    set(library "${out}/${built}.${abi}")
    set(properties IMPORTED_SONAME "${built}.${abi}")
  endif()
  add_library(playerthree::playerthree SHARED IMPORTED GLOBAL)
endif()
set_target_properties(playerthree::playerthree PROPERTIES
  IMPORTED_LOCATION "${library}"
  INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include"
  ${properties})

# Runs in every build, since only cargo knows what is out of date.
configure_file(ffi-c/cmake/build.cmake.in build.cmake @ONLY)
add_custom_target(playerthree_cargo ALL
  COMMAND "${CMAKE_COMMAND}" -P "${PROJECT_BINARY_DIR}/build.cmake"
  BYPRODUCTS "${library}" ${implib}
  COMMENT "Building PlayerThree with cargo"
  USES_TERMINAL VERBATIM)
add_dependencies(playerthree::playerthree playerthree_cargo)

if(PROJECT_IS_TOP_LEVEL)
  install(CODE [[message(FATAL_ERROR "Install PlayerThree with `make install PREFIX=...`.")]])
endif()
