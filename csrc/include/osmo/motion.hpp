// The built-in detector's per-pixel work: what differs from a fixed camera's background, and boxes that cover it.
#pragma once

#include <cstdint>
#include <vector>

namespace osmo {

// The empty view, learned from pictures of one size, starting with the first.
class Backdrop {
 public:
  Backdrop(int32_t height, int32_t width);

  // Learn from a BGR picture (H, W, 3) that comes `dt_s` after the last. `mask` (H, W) gets 1 on its objects.
  void subtract(const uint8_t* picture, float dt_s, uint8_t* mask);

  // Write the background as a BGR picture (H, W, 3).
  void draw(uint8_t* picture) const;
  // Take such a picture as the background, and let whatever stands in front of it count as just arrived.
  void adopt(const uint8_t* picture);

  const int32_t height, width;

 private:
  void measure_light(const uint8_t* picture, float* gain) const;
  void gather_patch(int32_t seed);
  void judge_patch(const uint8_t* picture);

  std::vector<float> colour_;   // (3, H, W) the background
  std::vector<float> noise_;    // (H, W) its mean squared error
  std::vector<float> resting_;  // (H, W) the brightness at which a pixel that differs from it came to rest
  std::vector<float> still_s_;  // (H, W) how long ago that was
  std::vector<uint8_t> differs_, still_;
  std::vector<int32_t> patch_;  // still pixels that touch each other
  float unjudged_s_ = 0;
  bool fresh_ = true;
};

// A usual object with its foot at y is `height + slope * y` high, but at least `least`, and `aspect` times as wide.
struct UsualSize {
  float height, slope, least, aspect;
};

struct Found {
  float left, top, right, bottom, score;
};

// Cover a mask (H, W) of 0 and 1 with objects of about the usual size. W is below 2**15.
std::vector<Found> cover(const uint8_t* mask, int32_t height, int32_t width, UsualSize usual);

}  // namespace osmo
