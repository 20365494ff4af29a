cmake_minimum_required(VERSION 3.21)
project(smoke C)

find_package(playerthree CONFIG REQUIRED)
add_executable(smoke main.c)
target_compile_features(smoke PRIVATE c_std_11)
target_link_libraries(smoke PRIVATE playerthree::playerthree)

enable_testing()
add_test(NAME smoke COMMAND smoke)
