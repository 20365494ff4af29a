cmake_minimum_required(VERSION 3.22)
project(skirmish LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(SDL2 2.0.18 CONFIG REQUIRED)
find_package(playerthree CONFIG QUIET)
if(NOT playerthree_FOUND)
  add_subdirectory(../.. playerthree)
endif()

# Everything but main, so that tests can link it too.
add_library(skirmish_game STATIC
  adapter.cpp bot.cpp canvas.cpp controls.cpp field.cpp hud.cpp options.cpp rules.cpp session.cpp window.cpp)
target_compile_features(skirmish_game PUBLIC cxx_std_17)
target_compile_definitions(skirmish_game PUBLIC SDL_MAIN_HANDLED PRIVATE SKIRMISH_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(skirmish_game PUBLIC .)
target_link_libraries(skirmish_game PUBLIC playerthree::playerthree SDL2::SDL2)

add_executable(skirmish main.cpp)
target_link_libraries(skirmish PRIVATE skirmish_game)
