// The step of osmo_fast/online/step.py, which export.py compiles for each instruction set.
#pragma once

#include <cstdint>

#include "../simd.hpp"

extern "C" {
using OsmoStep = int64_t(void* state, const double* rows, int64_t count, int64_t columns, double time_s, void* out,
                         int64_t* written);
using OsmoShow = int64_t(void* state, const float* descriptors, int64_t count, int64_t width, const float* foreground,
                         const void* extractor);
using OsmoLayOut = int64_t(void* old_state, void* new_state, int64_t bytes, const uint8_t* obstacles, const uint8_t* ignore);
OsmoLayOut osmo_lay_out_Baseline;
OsmoStep osmo_step_Baseline, osmo_step_Avx2;
OsmoShow osmo_show_Baseline, osmo_show_Avx2;
}

namespace osmo::library {

struct Compiled {
  OsmoStep* step;
  OsmoShow* show;
};

inline Compiled widest_step() {
#ifdef OSMO_X86
  if (widest_simd() != Simd::kBaseline && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma"))
    return {osmo_step_Avx2, osmo_show_Avx2};
#endif
  return {osmo_step_Baseline, osmo_show_Baseline};
}

}  // namespace osmo::library
