// Shares the maps' rows among threads.
#include "osmo/maps.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <stdexcept>
#include <thread>
#include <vector>

#include "../simd.hpp"
#include "bands.hpp"

namespace osmo {
namespace {

constexpr int32_t kBandRows = 64;  // a band of the output stays in the cache
constexpr double kEnergyPixelsPerThread = 2e6, kEdgePixelsPerThread = 1e5;  // less does not pay for starting one

const Bands& widest_bands() {
#ifdef OSMO_X86
  if (widest_simd() != Simd::kBaseline) return kBandsAvx2;
#endif
  return kBandsBaseline;
}

const Bands& bands = widest_bands();

template <class Work>
void for_each_band(Span rows, double threads_wanted, Work work) {
  static const double cores = std::thread::hardware_concurrency();
  std::atomic<int64_t> next{rows.first};
  const auto take_bands = [&] {
    for (int64_t first; (first = next.fetch_add(kBandRows)) < rows.end;)
      work(Span{static_cast<int32_t>(first), static_cast<int32_t>(std::min<int64_t>(first + kBandRows, rows.end))});
  };
  const double threads = std::min({threads_wanted, cores, 1.0 + (rows.end - rows.first) / kBandRows});
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 2 <= threads) helpers.push_back(std::async(std::launch::async, take_bands));
  take_bands();
  for (auto& helper : helpers) helper.get();
}

}  // namespace

void check_events(int64_t count, const Event* events) {
  const auto *first = reinterpret_cast<const float*>(events), *end = reinterpret_cast<const float*>(events + count);
  if (!std::all_of(first, end, [](float value) { return std::isfinite(value); }) ||
      !std::all_of(events, events + count, [](const Event& event) { return event.sigma_x > 0 && event.sigma_y > 0; }))
    throw std::invalid_argument("events must be finite, with positive sigmas");
}

void add_energy(int64_t count, const Event* events, int32_t height, int32_t width, float* energy) {
  check_events(count, events);
  double pixels = 0;
  for (int64_t k = 0; k < count; ++k) pixels += 4.0 * kReachSigmas * kReachSigmas * events[k].sigma_x * events[k].sigma_y;
  for_each_band({0, height}, pixels / kEnergyPixelsPerThread, [&](Span band) {
    std::vector<float> scratch(width);
    bands.energy(count, events, band, width, scratch.data(), energy);
  });
}

void aggregate_edges(int64_t count, const Rect* cores, int32_t height, int32_t width, const uint8_t* frame,
                     const uint8_t* background, const uint8_t* known, int32_t tolerance, float* sums) {
  if (height < 3 || width < 3) return;
  const auto most = static_cast<uint8_t>(std::clamp(tolerance, 0, 255));
  const EdgeJob job{count, cores, height, width, frame, background, known, most, sums};
  double pixels = 0;
  for (const Rect* core = cores; core < cores + count; ++core)
    pixels += (1.0 * core->right - core->left) * (1.0 * core->bottom - core->top);
  for_each_band({1, height - 1}, pixels / kEdgePixelsPerThread, [&](Span band) { bands.edges(job, band); });
}

}  // namespace osmo
