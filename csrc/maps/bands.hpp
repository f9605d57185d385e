// The two maps over a band of rows. bands.cpp is compiled once for each instruction set.
#pragma once

#include "pixel.hpp"

namespace osmo {

struct EdgeJob {
  int64_t count;
  const Rect* cores;
  int32_t height, width;
  const uint8_t *frame, *background, *known;
  uint8_t tolerance;
  float* sums;
};

struct Bands {
  void (*energy)(int64_t count, const Event* events, Span rows, int32_t width, float* scratch /* (W) */, float* energy);
  void (*edges)(const EdgeJob& job, Span rows);
};

extern const Bands kBandsBaseline, kBandsAvx2;

}  // namespace osmo
