// Which vector instructions to use. The build is portable, so this is decided at run time.
#pragma once

#include <cstdlib>
#include <string>

namespace osmo {

enum class Simd { kBaseline, kAvx2, kAvx512 };

// The widest that this CPU has. OSMO_SIMD=avx2 or OSMO_SIMD=baseline caps it.
inline Simd widest_simd() {
#ifdef OSMO_X86
  const char* setting = std::getenv("OSMO_SIMD");
  const std::string cap = setting ? setting : "";
  __builtin_cpu_init();
  if (cap != "baseline" && cap != "avx2" && __builtin_cpu_supports("avx512f")) return Simd::kAvx512;
  if (cap != "baseline" && __builtin_cpu_supports("avx2")) return Simd::kAvx2;
#endif
  return Simd::kBaseline;
}

}  // namespace osmo
