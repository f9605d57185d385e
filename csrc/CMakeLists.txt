cmake_minimum_required(VERSION 3.18)
project(osmo LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-Wall -Wextra)

find_package(Threads REQUIRED)
add_library(osmo_core STATIC lap/dense.cpp lap/sparse.cpp maps/maps.cpp colour/eye.cpp)
target_include_directories(osmo_core PUBLIC include)
target_link_libraries(osmo_core PUBLIC Threads::Threads)

# The build stays portable: only these objects use wider instructions, and one set is picked at run time.
function(add_variant name sources)
  add_library(variant_${name} OBJECT ${sources})
  target_include_directories(variant_${name} PRIVATE include)
  target_compile_definitions(variant_${name} PRIVATE OSMO_SWEEPS=kSweeps${name} OSMO_BANDS=kBands${name}
                                                     OSMO_SAMPLES=kSamples${name})
  target_compile_options(variant_${name} PRIVATE ${ARGN})
  target_sources(osmo_core PRIVATE $<TARGET_OBJECTS:variant_${name}>)
endfunction()

set(loops lap/sweeps.cpp maps/bands.cpp colour/samples.cpp)
set_source_files_properties(colour/samples.cpp PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
add_variant(Baseline "${loops}")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_variant(Avx2 "${loops}" -mavx2)
  add_variant(Avx512 lap/sweeps.cpp -mavx512f)
  target_compile_definitions(osmo_core PRIVATE OSMO_X86)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
pybind11_add_module(_core python/module.cpp python/maps.cpp python/colour.cpp)
target_link_libraries(_core PRIVATE osmo_core)
