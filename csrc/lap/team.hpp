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

// Scratch for each of the C columns.
struct Column {
  double price, distance;
  int32_t row, reached_from, settled;
};

// A factor for the costs, so that no sum of them overflows. NaN if a cost is.
template <class Team>
OSMO_TEAM double safe_scale(Team& team, int64_t count, const double* cost) {
  double largest = 0;
  for (int64_t k = team.rank; k < count; k += team.size)
    largest = isnan(cost[k]) ? INFINITY : isinf(cost[k]) ? largest : fmax(largest, fabs(cost[k]));
  largest = -team.least({-largest, 0}).distance;
  return isinf(largest) ? NAN : largest > 0x1p960 ? 0x1p-64 : 1;
}

// As osmo::lap_dense, by the search of augment.hpp. `max_cost` is only ever compared with: added to the costs, a large
// one would round them away. Returns false on NaN.
template <class Team>
OSMO_TEAM bool solve(Team& team, int32_t rows, int32_t columns, const double* cost, double max_cost, Column* scratch,
                     int32_t* column_of) {
  const double scale = safe_scale(team, int64_t{rows} * columns, cost);
  if (isnan(scale)) return false;
  const auto reduced = [=](int32_t row, int32_t column) -> double {
    const double given = cost[int64_t{row} * columns + column];
    return isinf(given) || given >= max_cost ? INFINITY : given * scale - scratch[column].price;
  };
  for (int32_t j = team.rank; j < columns; j += team.size) scratch[j].price = 0, scratch[j].row = -1;
  for (int32_t root = 0; root < rows; ++root) {
    for (int32_t j = team.rank; j < columns; j += team.size) scratch[j].distance = INFINITY, scratch[j].settled = false;
    double offset = 0, least_offset = 0, reached = 0;
    int32_t end = -1;
    for (int32_t row = root, via = -1; row >= 0;) {
      Nearest nearest{INFINITY, columns};
      for (int32_t j = team.rank; j < columns; j += team.size) {
        Column& column = scratch[j];
        if ((column.settled |= j == via)) continue;
        const double distance = offset + reduced(row, j);
        if (distance < column.distance) column.distance = distance, column.reached_from = row;
        if (Nearest{column.distance, j} < nearest) nearest = {column.distance, j};
      }
      nearest = team.least(nearest);
      if (nearest.distance - least_offset >= max_cost * scale) break;
      reached = nearest.distance, via = nearest.column, row = scratch[via].row;
      if (row >= 0) offset = reached - reduced(row, via);
      if (row < 0 || offset < least_offset) least_offset = offset, end = via;
    }
    team.sync();  // all have read the last column's row and price
    for (int32_t j = team.rank; j < columns; j += team.size)
      if (scratch[j].settled) scratch[j].price -= reached - scratch[j].distance;
    if (team.rank == 0) {
      column_of[root] = -1;
      if (end >= 0 && scratch[end].row >= 0) column_of[scratch[end].row] = -1;
      while (end >= 0) {
        const int32_t row = scratch[end].row = scratch[end].reached_from, before = column_of[row];
        column_of[row] = end, end = before;
      }
    }
    team.sync();
  }
  return true;
}

}  // namespace osmo::team
