// The loops over pixels. samples.cpp is compiled once for each instruction set.
#pragma once

#include "osmo/colour.hpp"

namespace osmo {

constexpr int32_t kAcross = 16, kDown = 32;  // samples in a box
constexpr int32_t kMostColumns = 640;        // of the background, and as many rows

struct Shares {
  float foreground, known;
};

struct Samples {
  // `columns` (kAcross) and `rows` (kDown) are cells of the background, or -1 outside it. `extract` may be null.
  Shares (*describe)(const Picture& picture, const Background& background, const int32_t* columns, const int32_t* rows,
                     const float* whitening, float* descriptor /* (kDescriptorWidth) */);
  // Move the cells of one row that are not `taken` towards the picture. Returns the share that were far from it.
  float (*learn_row)(const Picture& picture, Background& background, int32_t row, const uint8_t* taken);
};

extern const Samples kSamplesBaseline, kSamplesAvx2;

}  // namespace osmo
