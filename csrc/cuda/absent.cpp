// What a build without nvcc has in place of the kernels.
#include <stdexcept>

#include "osmo/cuda.hpp"

namespace osmo::cuda {

std::string problem(int32_t) { return "this build has no CUDA kernels (nvcc was not found, or OSMO_CUDA was OFF)"; }

[[noreturn]] static void refuse() { throw std::invalid_argument(problem(0)); }

struct EdgeSums::Parts {};
EdgeSums::EdgeSums(int32_t, int32_t height, int32_t width) : height(height), width(width) { refuse(); }
EdgeSums::~EdgeSums() = default;
void EdgeSums::set_background(const uint8_t*, const uint8_t*) { refuse(); }
void EdgeSums::add(int64_t, const Rect*, const uint8_t*, int32_t) { refuse(); }
void EdgeSums::move_into(float*) { refuse(); }
void add_energy(int32_t, int64_t, const Event*, int32_t, int32_t, float*) { refuse(); }
void lap_batch(int32_t, int32_t, int32_t, int32_t, const double*, double, int32_t*) { refuse(); }

}  // namespace osmo::cuda
