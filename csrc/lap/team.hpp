// Jonker and Volgenant's shortest augmenting paths, for a team of threads that share the columns among them.
// The team is a CUDA block; the tests also run this on the host's threads.
//
// A Team has `rank`, `size`, `sync()`, and `least(Nearest)`, which syncs and gives every member the least of all.
#pragma once

#include <math.h>

#include <cstdint>

#ifdef __CUDACC__
#define OSMO_TEAM __device__ inline
#else
#define OSMO_TEAM inline
#endif

namespace osmo::team {

struct Nearest {
  double distance;
  int32_t column;
  OSMO_TEAM bool operator<(const Nearest& other) const {
    return distance < other.distance || (distance == other.distance && column < other.column);
  }
};

// Scratch for R + C columns: column C + i stands for leaving row i unassigned.
struct Column {
  double price, distance;
  int32_t row, reached_from, settled;
};

// What leaving a row unassigned costs. With no `max_cost`, more than any one pair can save. NaN if a cost is.
template <class Team>
OSMO_TEAM double leaving_cost(Team& team, int32_t rows, int32_t columns, const double* cost, double max_cost) {
  double largest = 0;
  for (int64_t k = team.rank; k < int64_t{rows} * columns; k += team.size)
    largest = isnan(cost[k]) ? INFINITY : isinf(cost[k]) ? largest : fmax(largest, fabs(cost[k]));
  largest = -team.least({-largest, 0}).distance;
  return isinf(largest) ? NAN : fmin(max_cost, largest ? 2 * largest * (rows + 1.0) : 1.0);
}

// As osmo::lap_dense. Returns false on NaN.
template <class Team>
OSMO_TEAM bool solve(Team& team, int32_t rows, int32_t columns, const double* cost, double max_cost, Column* scratch,
                     int32_t* column_of) {
  const int32_t all = columns + rows;
  const double leaving = leaving_cost(team, rows, columns, cost, max_cost);
  if (isnan(leaving)) return false;
  const auto cost_of = [=](int32_t row, int32_t column) -> double {
    if (column >= columns) return column - columns == row ? 0 : INFINITY;
    const double given = cost[int64_t{row} * columns + column];
    return isinf(given) || given >= max_cost ? INFINITY : given - leaving;
  };
  for (int32_t j = team.rank; j < all; j += team.size) scratch[j].price = 0, scratch[j].row = -1;
  for (int32_t free_row = 0; free_row < rows; ++free_row) {
    for (int32_t j = team.rank; j < all; j += team.size) scratch[j].distance = INFINITY, scratch[j].settled = false;
    Nearest nearest{0, -1};
    for (int32_t row = free_row; row >= 0; row = scratch[nearest.column].row) {
      const int32_t via = nearest.column;
      const double reached = via < 0 ? 0 : nearest.distance - (cost_of(row, via) - scratch[via].price);
      Nearest own{INFINITY, all};
      for (int32_t j = team.rank; j < all; j += team.size) {
        Column& column = scratch[j];
        if ((column.settled |= j == via)) continue;
        const double distance = reached + cost_of(row, j) - column.price;
        if (distance < column.distance) column.distance = distance, column.reached_from = row;
        if (Nearest{column.distance, j} < own) own = {column.distance, j};
      }
      nearest = team.least(own);
      if (nearest.column == all || isinf(nearest.distance)) return false;  // costs so large that they overflow
    }
    team.sync();  // all have seen that the column is free
    for (int32_t j = team.rank; j < all; j += team.size)
      if (scratch[j].settled) scratch[j].price += scratch[j].distance - nearest.distance;
    for (int32_t column = nearest.column; team.rank == 0 && column >= 0;) {
      const int32_t row = scratch[column].row = scratch[column].reached_from;
      const int32_t before = row == free_row ? -1 : column_of[row];
      column_of[row] = column, column = before;
    }
    team.sync();
  }
  for (int32_t row = team.rank; row < rows; row += team.size)
    if (column_of[row] >= columns) column_of[row] = -1;
  return true;
}

}  // namespace osmo::team
