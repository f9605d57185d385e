// What the C++ tests share: a check, and seeded inputs.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <set>
#include <vector>

#include "osmo/lap.hpp"
#include "osmo/maps.hpp"

#define CHECK(...) ((__VA_ARGS__) ? void() : (std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__), std::exit(1)))

constexpr int kSkipped = 77;

struct Random {
  std::mt19937 bits{0};
  float between(float low, float high) { return std::uniform_real_distribution<float>(low, high)(bits); }

  // Some pairs are forbidden, and with `tied` many cost the same.
  std::vector<double> costs(size_t count, bool tied) {
    std::vector<double> values(count);
    for (double& value : values) value = bits() % 4 == 0 ? INFINITY : tied ? bits() % 5 - 1.0 : between(-1, 4);
    return values;
  }

  // Half of the pairs cost `huge`, as callers forbid them, but no row needs one of those.
  std::vector<double> costs_with(double huge, int32_t rows, int32_t columns) {
    std::vector<double> values(rows * columns);
    for (int32_t k = 0; k < rows * columns; ++k) values[k] = k / columns != k % columns && bits() % 2 ? huge : between(0, 1e-3);
    return values;
  }

  std::vector<osmo::Event> events(size_t count, int32_t height, int32_t width, float sigma) {
    std::vector<osmo::Event> values(count);
    for (auto& event : values) {
      const float x = between(-sigma, width + sigma), y = between(-sigma, height + sigma), second = bits() % 2;
      event = {x, y, between(0.5, 1.5) * sigma, between(0.5, 1.5) * sigma, 1, {x, y, between(-1, 1), between(-1, 1)},
               {x + sigma, y, -second, 0}};
    }
    return values;
  }

  std::vector<osmo::Rect> cores(size_t count, int32_t height, int32_t width, int32_t side) {
    std::vector<osmo::Rect> values(count);
    for (auto& core : values) {
      const int32_t left = between(-side, width), top = between(-side, height);
      core = {left, top, left + side / 2, top + side};
    }
    return values;
  }

  std::vector<uint8_t> bytes(size_t count, int32_t below) {
    std::vector<uint8_t> values(count);
    for (uint8_t& value : values) value = bits() % below;
    return values;
  }
};

// Whether an assignment is one to one, and as good as the CPU solver's.
inline bool is_optimal(int32_t rows, int32_t columns, const double* cost, double max_cost, const int32_t* column_of) {
  std::vector<int32_t> wanted(rows);
  osmo::lap_dense(rows, columns, cost, max_cost, wanted.data());
  const double leaving = std::isinf(max_cost) ? 1e4 : max_cost;
  double difference = 0;
  std::set<int32_t> used;
  for (int32_t row = 0; row < rows; ++row) {
    const auto paid = [&](int32_t column) { return column < 0 ? leaving : cost[row * columns + column]; };
    if (column_of[row] >= columns || (column_of[row] >= 0 && !used.insert(column_of[row]).second)) return false;
    difference += paid(column_of[row]) - paid(wanted[row]);
  }
  return std::abs(difference) < 1e-6;
}
