// Linear assignment after Jonker and Volgenant (Computing 38, 1987), for R rows and C columns.
//
// With a finite max_cost both solvers maximise the sum of (max_cost - cost) over the pairs made, and make no pair
// that costs max_cost or more. With max_cost = +inf they make as many pairs as can be made, at the least total cost.
#pragma once

#include <cstddef>
#include <cstdint>

namespace osmo {

constexpr int32_t kUnassigned = -1;

// Scratch memory that lap_sparse needs for each column.
constexpr std::size_t kSparseBytesPerColumn = 48;

// An infinite cost, of either sign, forbids the pair. Throws std::invalid_argument on NaN.
void lap_dense(int32_t rows, int32_t columns,
               const double* cost,  // (R, C), row-major
               double max_cost,
               int32_t* column_of);  // (R) out: each row's column, or kUnassigned

// Only the E listed pairs are allowed, each listed once. Checks nothing and allocates nothing.
void lap_sparse(int32_t rows, int32_t columns,
                const uint32_t* start,   // (R + 1) row i owns the pairs start[i] .. start[i + 1] - 1
                const uint32_t* column,  // (E)
                const double* cost,      // (E) finite
                double max_cost,
                int32_t* column_of,       // (R) out
                void* scratch) noexcept;  // C * kSparseBytesPerColumn bytes, aligned to 8

}  // namespace osmo
