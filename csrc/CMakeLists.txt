cmake_minimum_required(VERSION 3.18)
project(osmo LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-Wall -Wextra)

add_library(osmo_core STATIC lap/dense.cpp lap/sparse.cpp)
target_include_directories(osmo_core PUBLIC include)

# The build stays portable: only these objects use wider instructions, and dense.cpp picks one at run time.
function(add_sweeps name)
  add_library(sweeps_${name} OBJECT lap/sweeps.cpp)
  target_compile_definitions(sweeps_${name} PRIVATE OSMO_SWEEPS=kSweeps${name})
  target_compile_options(sweeps_${name} PRIVATE ${ARGN})
  target_sources(osmo_core PRIVATE $<TARGET_OBJECTS:sweeps_${name}>)
endfunction()

add_sweeps(Baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_sweeps(Avx2 -mavx2)
  add_sweeps(Avx512 -mavx512f)
  target_compile_definitions(osmo_core PRIVATE OSMO_X86)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
pybind11_add_module(_core python/module.cpp)
target_link_libraries(_core PRIVATE osmo_core)
