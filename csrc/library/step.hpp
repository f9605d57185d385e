// The step of osmo_fast/online/step.py, which osmo_fast/export.py compiles for each instruction set.
#pragma once

#include <cstdint>

#include "../simd.hpp"

extern "C" {
using OsmoStep = int64_t(void* state, const double* rows, int64_t count, int64_t columns, double time_s, void* out,
                         int64_t* written);
using OsmoShow = int64_t(void* state, const float* looks, int64_t count, int64_t width, const float* foreground,
                         const void* eye);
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
