// Each CUDA kernel against the CPU.
#include "check.hpp"
#include "osmo/cuda.hpp"

using namespace osmo;

void test_energy(Random& random, int32_t height, int32_t width, size_t count) {
  const auto events = random.events(count, height, width, 20);
  std::vector<float> wanted(height * width, 1), found = wanted;
  add_energy(count, events.data(), height, width, wanted.data());
  cuda::add_energy(0, count, events.data(), height, width, found.data());
  size_t differing = 0;  // a fused multiply-add can put a pixel on the other side of a half-plane's border
  for (size_t k = 0; k < wanted.size(); ++k) differing += !(std::abs(found[k] - wanted[k]) <= 1e-4 * wanted[k]);
  CHECK(differing <= count / 50);
}

void test_edges(Random& random, int32_t height, int32_t width, size_t count) {
  const size_t pixels = height * width;
  std::vector<float> wanted(kEdgePlanes * pixels, 1), found = wanted;
  cuda::EdgeSums sums(0, height, width);
  for (int spell = 0; spell < 3; ++spell) {
    const auto background = random.bytes(3 * pixels, 50), known = random.bytes(pixels, 2);
    sums.set_background(background.data(), known.data());
    for (int k = 0; k < 5; ++k) {
      const auto frame = random.bytes(3 * pixels, 50);
      const auto cores = random.cores(count, height, width, 40);
      aggregate_edges(count, cores.data(), height, width, frame.data(), background.data(), known.data(), 20, wanted.data());
      sums.add(count, cores.data(), frame.data(), 20);
    }
    if (spell) sums.move_into(found.data());
  }
  CHECK(found == wanted);
}

void test_lap(Random& random, int32_t rows, int32_t columns, double max_cost, bool tied) {
  const int32_t problems = 20;
  const auto cost = random.costs(problems * rows * columns, tied);
  std::vector<int32_t> column_of(problems * rows);
  cuda::lap_batch(0, problems, rows, columns, cost.data(), max_cost, column_of.data());
  for (int32_t k = 0; k < problems; ++k)
    CHECK(is_optimal(rows, columns, cost.data() + k * rows * columns, max_cost, column_of.data() + k * rows));
}

int main() {
  if (const std::string why = cuda::problem(0); !why.empty()) return std::printf("Skipped: %s\n", why.c_str()), kSkipped;
  Random random;
  for (const auto& [height, width] : {std::pair{1, 1}, {3, 3}, {33, 31}, {270, 481}})
    for (const size_t count : {0, 1, 33, 5000}) test_energy(random, height, width, count), test_edges(random, height, width, count);
  for (const auto& [rows, columns] : {std::pair{0, 3}, {3, 0}, {1, 1}, {7, 40}, {40, 7}, {150, 150}})
    for (const double max_cost : {double{INFINITY}, 1.0})
      for (const bool tied : {false, true}) test_lap(random, rows, columns, max_cost, tied);
  for (const double huge : {1e12, 1e18, 1e300}) {
    const auto cost = random.costs_with(huge, 150, 160);
    int32_t column_of[150];
    cuda::lap_batch(0, 1, 150, 160, cost.data(), INFINITY, column_of);
    CHECK(is_optimal(150, 160, cost.data(), INFINITY, column_of));
  }
  std::puts("The kernels agree with the CPU.");
}
