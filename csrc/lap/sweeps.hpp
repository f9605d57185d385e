// Vectorised passes over one row of a dense cost matrix. All arrays are (N), and N is at least kLeastSweep.
#pragma once

#include <cstdint>

namespace osmo {

constexpr int32_t kLeastSweep = 8;  // the widest vector

// Among columns of equal value, the one of least `rank` is reported.
struct Least {
  double value, rank;
};

struct Sweeps {
  // Lower each distance to cost - price + offset where that is less, and set `via` to `row` there.
  Least (*relax)(int32_t n, const double* cost, const double* price, double offset, double row, const double* rank,
                 double* distance, double* via);
  // The least of cost - price, and in `second` the next least value.
  Least (*two_least)(int32_t n, const double* cost, const double* price, const double* rank, double* second);
  // List the columns whose cost is below max_cost, or NaN. Returns how many.
  uint32_t (*list_allowed)(int32_t n, const double* cost, double max_cost, uint32_t* listed);
  // Lower each `least` to the cost, and set `via` to `row` there. Returns false if any |cost| is NaN or above `bound`.
  bool (*column_minima)(int32_t n, const double* cost, double bound, double row, double* least, double* via);
};

// sweeps.cpp is compiled once for each of these.
extern const Sweeps kSweepsBaseline, kSweepsAvx2, kSweepsAvx512;

}  // namespace osmo
