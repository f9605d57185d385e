// The maps and the solver on a GPU. Pointers are the host's, and `device` counts from 0.
// A GPU that cannot be used is a std::invalid_argument, and a failure on one a std::runtime_error.
#pragma once

#include <memory>
#include <string>

#include "maps.hpp"

namespace osmo::cuda {

// Why that GPU cannot be used, or nothing.
std::string problem(int32_t device);

// As osmo::add_energy.
void add_energy(int32_t device, int64_t count, const Event* events, int32_t height, int32_t width, float* energy);

// osmo::aggregate_edges over many frames. They stream through pinned memory, and the sums stay on the GPU.
class EdgeSums {
 public:
  EdgeSums(int32_t device, int32_t height, int32_t width);
  ~EdgeSums();
  void set_background(const uint8_t* background, const uint8_t* known);
  void add(int64_t count, const Rect* cores, const uint8_t* frame, int32_t tolerance);
  // Add what has been summed to `sums` (kEdgePlanes, H, W), and start again from zero.
  void move_into(float* sums);

  const int32_t height, width;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// osmo::lap_dense for B problems, a block each. Ties may resolve in another way.
void lap_batch(int32_t device, int32_t problems, int32_t rows, int32_t columns,
               const double* cost,  // (B, R, C)
               double max_cost,
               int32_t* column_of);  // (B, R) out

}  // namespace osmo::cuda
