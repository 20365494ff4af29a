cmake_minimum_required(VERSION 3.22)
project(skirmish_tests LANGUAGES C CXX)

add_subdirectory(../../../examples/skirmish skirmish)
add_executable(controls controls.cpp)
target_link_libraries(controls PRIVATE skirmish_game)
