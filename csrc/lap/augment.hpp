// The phases of LAPJV, written once over a `Search` that knows how the costs are stored:
//   bid(row)                       the row's two cheapest columns
//   take(row, column)              notes that the pair is made, and returns its cost
//   relax_and_settle(row, offset)  one step of Dijkstra's search: the nearest column not yet settled, if any
//   finish()                       ends that search
//
// Invariant: each assigned row holds a column that minimises cost - price for it, and free columns share one price
// (or, when every column will be assigned, need not). The assignment is then the cheapest one for its rows.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "osmo/lap.hpp"

namespace osmo {

constexpr double kInf = std::numeric_limits<double>::infinity();

struct Assignment {
  int32_t* column_of;  // (R)
  int32_t* row_of;     // (C)
  double* price;       // (C) the dual variables v
  double* paid;        // (C) the cost of the pair that holds the column
  double* distance;    // (C) along the shortest path from the row being placed
  int32_t* via;        // (C) the row before the column on that path
  int32_t* settled;    // (C) the columns whose distance is final, in order
};

// A row's cheapest column at today's prices, and what the next cheapest would cost.
struct Bid {
  int32_t column = kUnassigned;
  double best = kInf;
  double second = kInf;
};

// Augmenting row reduction: a row takes its best column and outbids the holder, who bids in turn.
// Bids can creep up in tiny steps, so their number is bounded; `augment` places whoever is left.
template <class Search>
void bid_for_column(Search& search, const Assignment& a, int32_t row, double max_cost) {
  constexpr int kMostBids = 8;
  constexpr double kLargestRaise = 1024;
  for (int bids = 0; bids < kMostBids && row != kUnassigned; ++bids) {
    const Bid bid = search.bid(row);
    if (!(bid.best < max_cost)) return;
    const int32_t holder = a.row_of[bid.column];
    // Never bid up to a sentinel such as 1e18: that would round the ordinary costs out of the prices.
    const double ceiling = std::min(max_cost, kLargestRaise * (std::fabs(bid.best) + std::fabs(a.price[bid.column])));
    const bool raises = bid.best < bid.second && bid.second < ceiling;
    if (holder != kUnassigned && !raises) return;
    if (raises) a.price[bid.column] -= bid.second - bid.best;
    if (holder != kUnassigned) a.column_of[holder] = kUnassigned;
    a.row_of[bid.column] = row;
    a.column_of[row] = bid.column;
    a.paid[bid.column] = search.take(row, bid.column);
    row = holder;
  }
}

// Place `root` by the shortest augmenting path. The path ends at a free column, or at a row that is better left out.
template <class Search>
void augment(Search& search, const Assignment& a, int32_t root, double max_cost) {
  int32_t count = 0, row = root, end = kUnassigned;
  double offset = 0, reached = 0;
  double least_offset = 0;  // leaving out a row of the tree costs its offset + max_cost
  for (;;) {
    const int32_t column = search.relax_and_settle(row, offset);
    if (column == kUnassigned || a.distance[column] - least_offset >= max_cost) break;
    reached = a.distance[column];
    row = a.row_of[column];
    if (row == kUnassigned) {
      end = column;
      break;
    }
    a.settled[count++] = column;
    offset = reached - (a.paid[column] - a.price[column]);
    if (offset < least_offset) {
      least_offset = offset;
      end = column;
    }
  }
  for (int32_t k = 0; k < count; ++k) a.price[a.settled[k]] -= reached - a.distance[a.settled[k]];
  search.finish();
  if (end != kUnassigned && a.row_of[end] != kUnassigned) a.column_of[a.row_of[end]] = kUnassigned;
  while (end != kUnassigned) {
    row = a.row_of[end] = a.via[end];
    a.paid[end] = search.take(row, end);
    std::swap(a.column_of[row], end);
  }
}

// Place every row that has no column yet.
template <class Search>
void solve(Search& search, const Assignment& a, int32_t rows, double max_cost) {
  for (int32_t row = 0; row < rows; ++row)
    if (a.column_of[row] == kUnassigned) bid_for_column(search, a, row, max_cost);
  for (int32_t row = 0; row < rows; ++row)
    if (a.column_of[row] == kUnassigned) augment(search, a, row, max_cost);
}

}  // namespace osmo
