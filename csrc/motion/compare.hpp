// The loop over a picture's pixels. compare.cpp is compiled once for each instruction set.
#pragma once

#include <cstdint>

namespace osmo {

// As in Backdrop; each is (N).
struct Planes {
  float *blue, *green, *red, *noise, *resting, *still_s;
};

// Scale the background by `gain` (3), mark in `differs` (N) the pixels of `picture` (N, 3) that are unlike it, and
// draw the others towards the picture.
using Compare = void(int32_t count, const uint8_t* picture, const float* gain, float dt_s, Planes planes, uint8_t* differs);
Compare compareBaseline, compareAvx2;

}  // namespace osmo
