// Per-pixel maps for learning obstacles (OSMO section 3), over a picture of H rows and W columns.
// Both add to their output, split large jobs among threads by rows, and give the same result for any thread count.
#pragma once

#include <cstdint>

namespace osmo {

// The points p where normal . (p - (x, y)) >= 0. With a zero normal, the whole plane.
struct HalfPlane {
  float x, y, normal_x, normal_y;
};

// One term of Eq. 1: a Gaussian of peak `weight`, cut off at kReachSigmas on each axis and kept to two half-planes.
// Pixel (column, row) lies at (x, y) = (column, row). All values are finite, and the sigmas positive.
struct Event {
  float x, y, sigma_x, sigma_y, weight;
  HalfPlane first, second;
};

constexpr float kReachSigmas = 3;

// Throws std::invalid_argument unless the events are as stated. `add_energy` calls it.
void check_events(int64_t count, const Event* events);

void add_energy(int64_t count, const Event* events,  // (E)
                int32_t height, int32_t width,
                float* energy);  // (H, W) in and out

// The pixels left <= column < right, top <= row < bottom. It may reach outside the picture.
struct Rect {
  int32_t left, top, right, bottom;
};

// The planes of `sums` below.
enum EdgePlane { kCovered, kHidden, kEdgeX, kEdgeY, kEdgePlanes };

// For each rectangle and each known pixel in it, off the picture's rim: count it as covered. If it is within
// `tolerance` of the background on every channel, count it as hidden too, and add its gradient as a signed vector.
void aggregate_edges(int64_t count, const Rect* cores,  // (N) where objects are believed to be
                     int32_t height, int32_t width,
                     const uint8_t* frame,       // (H, W, 3)
                     const uint8_t* background,  // (H, W, 3)
                     const uint8_t* known,       // (H, W) 1 where the background was seen, else 0
                     int32_t tolerance,
                     float* sums);  // (kEdgePlanes, H, W) in and out

}  // namespace osmo
