// bench_library FPS < FRAMES: print the best time for tracking them all, in seconds.
// Each frame is its number of boxes and then their five numbers each, all as doubles.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <osmo/osmo.hpp>

int main(int, char** given) {
  std::vector<double> values;
  for (double value; std::fread(&value, sizeof value, 1, stdin);) values.push_back(value);
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int round = 0; round < 15; ++round) {
    const auto start = std::chrono::steady_clock::now();
    osmo::Tracker tracker(std::stod(given[1]));
    for (size_t at = 0; at < values.size(); at += 1 + 5 * values[at]) tracker.update(values.data() + at + 1, values[at]);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::printf("%g\n", best.count());
}
