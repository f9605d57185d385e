// LAPJV over a full matrix, in vectorised sweeps of one row. Mostly forbidden matrices go to the sparse solver.
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "../simd.hpp"
#include "augment.hpp"
#include "sweeps.hpp"

namespace osmo {
namespace {

constexpr std::size_t kSparseBelowOneIn = 8;
constexpr double kLargestSafeCost = 0x1p960;  // sums of 2^63 such costs stay finite
constexpr double kShrink = 0x1p-64;

const Sweeps& widest_sweeps() {
#ifdef OSMO_X86
  if (widest_simd() == Simd::kAvx512) return kSweepsAvx512;
  if (widest_simd() == Simd::kAvx2) return kSweepsAvx2;
#endif
  return kSweepsBaseline;
}

const Sweeps& sweeps = widest_sweeps();

struct Matrix {
  int32_t rows, columns;
  const double* cost;

  std::size_t size() const { return static_cast<std::size_t>(rows) * columns; }
  const double* row(int32_t i) const { return cost + static_cast<std::size_t>(i) * columns; }
};

bool is_unsafe(double cost) { return !(std::fabs(cost) <= kLargestSafeCost) && cost != kInf; }

class DenseSearch {
 public:
  DenseSearch(const Matrix& matrix, int32_t* column_of)
      : m_(matrix), n_(matrix.columns), stride_((n_ + kLeastSweep - 1) / kLeastSweep * kLeastSweep),
        reals_(7 * stride_ + kLeastSweep), indices_(3 * stride_, kUnassigned) {
    double* next = reals_.data();
    next += -reinterpret_cast<uintptr_t>(next) / sizeof(double) % kLeastSweep;  // align to a whole vector
    for (double** array : {&a_.price, &a_.paid, &a_.distance, &open_distance_, &open_price_, &via_, &rank_})
      *array = std::exchange(next, next + stride_);
    a_.column_of = column_of;
    a_.row_of = indices_.data();
    a_.via = a_.row_of + stride_;
    a_.settled = a_.via + stride_;
    for (int32_t j = 0; j < n_; ++j) rank_[j] = j;
  }

  const Assignment& assignment() const { return a_; }

  // Free columns rank first, since they end a search.
  double take(int32_t row, int32_t column) {
    rank_[column] = static_cast<double>(n_) + column;
    return m_.row(row)[column];
  }

  Bid bid(int32_t row) const {
    double second;
    const Least least = sweeps.two_least(n_, m_.row(row), a_.price, rank_, &second);
    return {column_ranked(least.rank), least.value, second};
  }

  int32_t relax_and_settle(int32_t row, double offset) {
    if (!std::exchange(searching_, true)) {
      std::fill_n(open_distance_, n_, kInf);
      std::copy_n(a_.price, n_, open_price_);
    }
    const Least least = sweeps.relax(n_, m_.row(row), open_price_, offset, row, rank_, open_distance_, via_);
    if (least.value == kInf) return kUnassigned;
    const int32_t j = column_ranked(least.rank);
    a_.distance[j] = least.value;
    a_.via[j] = static_cast<int32_t>(via_[j]);
    open_distance_[j] = kInf;  // these two keep a settled column out of later sweeps
    open_price_[j] = -kInf;
    return j;
  }

  void finish() { searching_ = false; }

  // Find each column's least cost. Returns whether all costs are finite and safe to add up.
  bool survey() {
    std::fill_n(open_distance_, n_, kInf);
    bool plain = true;
    for (int32_t i = 0; i < m_.rows && plain; ++i)
      plain = sweeps.column_minima(n_, m_.row(i), kLargestSafeCost, i, open_distance_, via_);
    return plain;
  }

  // Column reduction, after survey(). Right only when every column will be assigned.
  void reduce_columns() {
    for (int32_t j = 0; j < n_; ++j) {
      const int32_t row = static_cast<int32_t>(via_[j]);
      a_.price[j] = open_distance_[j];
      if (a_.column_of[row] != kUnassigned) continue;
      a_.column_of[row] = j;
      a_.row_of[j] = row;
      a_.paid[j] = take(row, j);
    }
  }

 private:
  int32_t column_ranked(double rank) const { return static_cast<int32_t>(rank < n_ ? rank : rank - n_); }

  const Matrix m_;
  const int32_t n_;
  const std::size_t stride_;
  std::vector<double> reals_;
  std::vector<int32_t> indices_;
  Assignment a_;
  double *open_distance_, *open_price_, *via_, *rank_;  // (C) indices are doubles here, to share the costs' lanes
  bool searching_ = false;
};

enum class Outcome { kSolved, kWantsFull, kUnsafe };

Outcome solve_sparse(const Matrix& m, double max_cost, int32_t* column_of) {
  const bool narrow = m.columns < kLeastSweep;
  if (narrow && m.rows > m.columns) return Outcome::kWantsFull;
  const std::size_t per_row = narrow ? m.columns : m.columns / kSparseBelowOneIn;
  std::vector<uint32_t> start(m.rows + std::size_t{1}), listed(m.columns), column;
  std::vector<double> kept;
  column.reserve(4 * start.size());
  kept.reserve(4 * start.size());
  for (int32_t i = 0; i < m.rows; ++i) {
    uint32_t count = 0;
    if (!narrow) count = sweeps.list_allowed(m.columns, m.row(i), max_cost, listed.data());
    for (int32_t j = 0; narrow && j < m.columns; ++j)
      if (!(m.row(i)[j] >= max_cost)) listed[count++] = j;
    if (kept.size() + count > std::min<std::size_t>(per_row * i + m.columns, UINT32_MAX)) return Outcome::kWantsFull;
    for (uint32_t k = 0; k < count; ++k) {
      column.push_back(listed[k]);
      kept.push_back(m.row(i)[listed[k]]);
      if (is_unsafe(kept.back())) return Outcome::kUnsafe;
    }
    start[i + 1] = static_cast<uint32_t>(kept.size());
  }
  std::vector<double> scratch(m.columns * kSparseBytesPerColumn / sizeof(double));
  lap_sparse(m.rows, m.columns, start.data(), column.data(), kept.data(), max_cost, column_of, scratch.data());
  return Outcome::kSolved;
}

Outcome solve_full(const Matrix& m, double max_cost, int32_t* column_of) {
  if (m.columns < kLeastSweep) return solve_sparse(m, max_cost, column_of);
  DenseSearch search(m, column_of);
  const bool plain = search.survey();
  if (!plain && std::any_of(m.cost, m.cost + m.size(), is_unsafe)) return Outcome::kUnsafe;
  if (plain && m.rows == m.columns && max_cost == kInf) search.reduce_columns();
  solve(search, search.assignment(), m.rows, max_cost);
  return Outcome::kSolved;
}

// Searches are short while free columns remain, so the shorter side plays the rows.
Outcome solve_transposed(const Matrix& m, double max_cost, int32_t* column_of) {
  constexpr std::size_t kTile = 16;
  const std::size_t r = m.rows, c = m.columns;
  std::vector<double> flipped(m.size());
  for (std::size_t first = 0; first < r; first += kTile)
    for (std::size_t j = 0; j < c; ++j)
      for (std::size_t i = first; i < std::min(first + kTile, r); ++i) flipped[j * r + i] = m.cost[i * c + j];
  std::vector<int32_t> row_of(c, kUnassigned);
  const Outcome outcome = solve_full({m.columns, m.rows, flipped.data()}, max_cost, row_of.data());
  for (int32_t j = 0; j < m.columns; ++j)
    if (row_of[j] != kUnassigned) column_of[row_of[j]] = j;
  return outcome;
}

// A copy with -inf turned into +inf, scaled so that no sum overflows.
std::vector<double> made_safe(const Matrix& m) {
  std::vector<double> copy(m.size());
  for (std::size_t k = 0; k < copy.size(); ++k) {
    if (std::isnan(m.cost[k]))
      throw std::invalid_argument("cost[" + std::to_string(k / m.columns) + ", " + std::to_string(k % m.columns) +
                                  "] is NaN; use inf to forbid a pair");
    copy[k] = std::isinf(m.cost[k]) ? kInf : m.cost[k] * kShrink;
  }
  return copy;
}

}  // namespace

void lap_dense(int32_t rows, int32_t columns, const double* cost, double max_cost, int32_t* column_of) {
  if (std::isnan(max_cost)) throw std::invalid_argument("max_cost is NaN; pass a number, or inf for no limit");
  const Matrix m{rows, columns, cost};
  std::fill_n(column_of, rows, kUnassigned);
  Outcome outcome = solve_sparse(m, max_cost, column_of);
  if (outcome == Outcome::kWantsFull) outcome = (rows > columns ? solve_transposed : solve_full)(m, max_cost, column_of);
  if (outcome == Outcome::kUnsafe) lap_dense(rows, columns, made_safe(m).data(), max_cost * kShrink, column_of);
}

}  // namespace osmo
