// LAPJV over listed pairs: Dijkstra's search with a heap, touching only the columns that it reaches.
#include "augment.hpp"

namespace osmo {
namespace {

class SparseSearch {
 public:
  SparseSearch(int32_t columns, const uint32_t* start, const uint32_t* column, const double* cost,
               const Assignment& assignment, int32_t* scratch)
      : start_(start), column_(column), cost_(cost), a_(assignment),
        heap_(scratch), place_(heap_ + columns), touched_(place_ + columns) {
    std::fill_n(place_, columns, kUnseen);
  }

  double take(int32_t row, int32_t column) const {
    uint32_t e = start_[row];
    while (column_[e] != static_cast<uint32_t>(column)) ++e;
    return cost_[e];
  }

  Bid bid(int32_t row) const {
    Bid bid;
    for (uint32_t e = start_[row]; e < start_[row + 1]; ++e) {
      const double reduced = cost_[e] - a_.price[column_[e]];
      bid.column = reduced < bid.best ? static_cast<int32_t>(column_[e]) : bid.column;
      bid.second = std::min(bid.second, std::max(bid.best, reduced));
      bid.best = std::min(bid.best, reduced);
    }
    return bid;
  }

  int32_t relax_and_settle(int32_t row, double offset) {
    for (uint32_t e = start_[row]; e < start_[row + 1]; ++e) {
      const int32_t j = column_[e];
      const double distance = cost_[e] - a_.price[j] + offset;
      if (place_[j] == kUnseen) {
        touched_[touched_count_++] = j;
        place_[j] = size_++;
      } else if (place_[j] == kSettled || !(distance < a_.distance[j])) {
        continue;
      }
      a_.distance[j] = distance;
      a_.via[j] = row;
      sift_up(j, place_[j]);
    }
    if (size_ == 0) return kUnassigned;
    const int32_t nearest = heap_[0];
    sift_down(heap_[--size_]);
    place_[nearest] = kSettled;
    return nearest;
  }

  void finish() {
    while (touched_count_ > 0) place_[touched_[--touched_count_]] = kUnseen;
    size_ = 0;
  }

 private:
  static constexpr int32_t kUnseen = -1, kSettled = -2;

  // Among equals a free column comes first, since it ends the search.
  bool before(int32_t j, int32_t k) const {
    return a_.distance[j] < a_.distance[k] || (a_.distance[j] == a_.distance[k] && a_.row_of[j] < a_.row_of[k]);
  }

  void put(int32_t j, int32_t at) {
    heap_[at] = j;
    place_[j] = at;
  }

  void sift_up(int32_t j, int32_t at) {
    for (; at > 0 && before(j, heap_[(at - 1) / 2]); at = (at - 1) / 2) put(heap_[(at - 1) / 2], at);
    put(j, at);
  }

  void sift_down(int32_t j) {
    int32_t at = 0;
    for (int32_t child = 1; child < size_; at = child, child = 2 * at + 1) {
      if (child + 1 < size_ && before(heap_[child + 1], heap_[child])) ++child;
      if (!before(heap_[child], j)) break;
      put(heap_[child], at);
    }
    put(j, at);
  }

  const uint32_t *start_, *column_;
  const double* cost_;
  const Assignment a_;
  int32_t *heap_, *place_, *touched_;  // (C) each; place_ is a column's index in the heap
  int32_t size_ = 0, touched_count_ = 0;
};

}  // namespace

void lap_sparse(int32_t rows, int32_t columns, const uint32_t* start, const uint32_t* column, const double* cost,
                double max_cost, int32_t* column_of, void* scratch) noexcept {
  static_assert(kSparseBytesPerColumn == 3 * sizeof(double) + 6 * sizeof(int32_t));
  const std::size_t n = columns;
  double* reals = static_cast<double*>(scratch);
  int32_t* indices = reinterpret_cast<int32_t*>(reals + 3 * n);
  const Assignment a{column_of, indices, reals, reals + n, reals + 2 * n, indices + n, indices + 2 * n};
  std::fill_n(a.column_of, rows, kUnassigned);
  std::fill_n(a.row_of, n, kUnassigned);
  std::fill_n(a.price, n, 0.0);
  SparseSearch search(columns, start, column, cost, a, indices + 3 * n);
  solve(search, a, rows, max_cost);
}

}  // namespace osmo
