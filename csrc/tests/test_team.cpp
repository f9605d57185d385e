// The GPU's solver, run by the host's threads.
#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "../lap/team.hpp"
#include "check.hpp"

using osmo::team::Nearest;

struct Shared {
  std::vector<Nearest> offers;
  std::mutex mutex;
  std::condition_variable changed;
  int64_t arrivals = 0;
};

struct Member {
  int32_t rank, size;
  Shared& shared;

  void sync() {
    std::unique_lock lock(shared.mutex);
    const int64_t all = (shared.arrivals++ / size + 1) * size;
    shared.changed.notify_all();
    shared.changed.wait(lock, [&] { return shared.arrivals >= all; });
  }
  Nearest least(Nearest own) {
    shared.offers[rank] = own;
    sync();
    own = *std::min_element(shared.offers.begin(), shared.offers.end());
    sync();
    return own;
  }
};

bool solves(int32_t size, int32_t rows, int32_t columns, const std::vector<double>& cost, double max_cost) {
  Shared shared;
  shared.offers.resize(size);
  std::vector<osmo::team::Column> scratch(columns);
  std::vector<int32_t> column_of(rows), solved(size);
  std::vector<std::thread> threads;
  for (int32_t rank = 0; rank < size; ++rank)
    threads.emplace_back([&, rank] {
      Member member{rank, size, shared};
      solved[rank] = osmo::team::solve(member, rows, columns, cost.data(), max_cost, scratch.data(), column_of.data());
    });
  for (auto& thread : threads) thread.join();
  return solved[0] && is_optimal(rows, columns, cost.data(), max_cost, column_of.data());
}

int main() {
  Random random;
  for (int trial = 0; trial < 600; ++trial) {
    const int32_t rows = random.bits() % 16, columns = random.bits() % 16;
    const double max_costs[] = {INFINITY, 1, -0.5, 1e3};
    CHECK(solves(trial % 5 ? 1 : 3, rows, columns, random.costs(rows * columns, trial % 3 == 0), max_costs[trial % 4]));
  }
  for (const double huge : {1e12, 1e18, 1e300})
    for (int trial = 0; trial < 50; ++trial) {
      const auto cost = random.costs_with(huge, 12, 14);
      CHECK(solves(1, 12, 14, cost, INFINITY) && solves(1, 12, 14, cost, huge / 2));
    }
  CHECK(solves(2, 2, 2, {0, 0, 0, 0}, INFINITY) && !solves(2, 2, 2, {NAN, 1, 2, 3}, INFINITY));
}
