// The CUDA kernels at 1080p, transfers included, beside two CPU threads or the transfer alone.
#include <sched.h>

#include <algorithm>
#include <chrono>

#include "../cuda/device.cuh"
#include "check.hpp"

using namespace osmo;

template <class Job>
double best_ms(Job job) {
  double best = INFINITY;
  for (int round = 0; round < 6; ++round) {
    const auto start = std::chrono::steady_clock::now();
    job();
    cuda::check(cudaDeviceSynchronize());
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

void keep_to_two_cores() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  for (int core = CPU_SETSIZE - 1; CPU_COUNT(&cores) > 2; --core) CPU_CLR(core, &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

void report(const char* job, double gpu_ms, const char* beside, double other_ms) {
  std::printf("| %s | %.2f | %.2f (%s) | %.2f |\n", job, gpu_ms, other_ms, beside, other_ms / gpu_ms);
}

int main() {
  if (const std::string why = cuda::problem(0); !why.empty()) return std::printf("Skipped: %s\n", why.c_str()), kSkipped;
  keep_to_two_cores();
  constexpr int32_t height = 1080, width = 1920, pixels = height * width, frames = 100, problems = 1000, side = 100;
  Random random;
  std::puts("| Job | GPU, ms | Beside, ms | Ratio |\n|---|---|---|---|");

  const auto events = random.events(10000, height, width, 50);
  std::vector<float> energy(pixels);
  report("energy map, 10,000 events", best_ms([&] { cuda::add_energy(0, events.size(), events.data(), height, width, energy.data()); }),
         "two CPU threads", best_ms([&] { add_energy(events.size(), events.data(), height, width, energy.data()); }));

  const auto frame = random.bytes(3 * pixels, 50), background = random.bytes(3 * pixels, 50), known = random.bytes(pixels, 2);
  const auto cores = random.cores(50, height, width, 200);
  const auto copy = cuda::on_device<uint8_t>(frame.size());
  cuda::EdgeSums sums(0, height, width);
  sums.set_background(background.data(), known.data());
  const auto add = [&] { for (int k = 0; k < frames; ++k) sums.add(cores.size(), cores.data(), frame.data(), 20); };
  const auto send = [&] { for (int k = 0; k < frames; ++k) cudaMemcpy(copy.get(), frame.data(), frame.size(), cudaMemcpyHostToDevice); };
  report("edges, 100 frames of 50 boxes", best_ms(add), "the transfer alone", best_ms(send));

  const auto cost = random.costs(problems * side * side, false);
  std::vector<int32_t> column_of(problems * side);
  const auto in_turn = [&] { for (int k = 0; k < problems; ++k) lap_dense(side, side, &cost[k * side * side], 1, &column_of[k * side]); };
  report("1,000 assignments of 100", best_ms([&] { cuda::lap_batch(0, problems, side, side, cost.data(), 1, column_of.data()); }),
         "one CPU thread", best_ms(in_turn));
}
