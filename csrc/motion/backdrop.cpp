#include <algorithm>
#include <cmath>
#include <cstring>

#include "../simd.hpp"
#include "compare.hpp"
#include "osmo/motion.hpp"

namespace osmo {
namespace {

constexpr float kStillS = 0.5f, kJudgeS = 0.25f;  // patches that are still for so long are judged, this often
constexpr float kUnsureS = 2;                     // one with little outline in view gets this long
constexpr float kLongestStillS = 300;             // then even an object becomes background
constexpr float kOutlineRatio = 1.4f, kOutlineLevels = 12;
constexpr int32_t kMajority = 4;  // of nine
constexpr int32_t kLightSamples = 509, kLightStride = 197;

Compare* widest_compare() {
#ifdef OSMO_X86
  if (widest_simd() != Simd::kBaseline) return compareAvx2;
#endif
  return compareBaseline;
}

Compare* const compare = widest_compare();

void despeckle(const uint8_t* __restrict marks, int32_t height, int32_t width, uint8_t* __restrict mask) {
  for (int32_t y = 0; y < height; ++y, mask += width) {
    const uint8_t *row = marks + y * width, *above = row - (y > 0) * width, *below = row + (y + 1 < height) * width;
    for (int32_t x = 1; x < width - 1; ++x) {
      uint8_t marked = 0;
      for (int32_t i = x - 1; i <= x + 1; ++i) marked += above[i] + row[i] + below[i];
      mask[x] = marked >= kMajority;
    }
    mask[0] = width > 2 && mask[1], mask[width - 1] = width > 2 && mask[width - 2];
  }
}

}  // namespace

Backdrop::Backdrop(int32_t height, int32_t width)
    : height(height), width(width), colour_(3 * height * width), noise_(height * width), resting_(noise_),
      still_s_(noise_), differs_(height * width), still_(differs_) {}

// Each channel's median ratio to the background, where neither is near black or white.
void Backdrop::measure_light(const uint8_t* picture, float* gain) const {
  for (int32_t c = 0; c < 3; ++c) {
    float ratios[kLightSamples];
    int32_t used = 0;
    for (int32_t k = 0; k < kLightSamples; ++k) {
      const int32_t at = k * height / kLightSamples * width + k * kLightStride % kLightSamples * width / kLightSamples;
      const float known = colour_[c * height * width + at], now = picture[3 * at + c];
      if (known > 10 && known < 245 && now > 5 && now < 250) ratios[used++] = now / known;
    }
    std::nth_element(ratios, ratios + used / 2, ratios + used);
    gain[c] = 10 * used > kLightSamples ? ratios[used / 2] : 1;
  }
}

void Backdrop::gather_patch(int32_t seed) {
  const auto reach = [&](bool inside, int32_t at) {
    if (inside && still_[at]) still_[at] = 0, patch_.push_back(at);
  };
  patch_.clear();
  reach(true, seed);
  for (size_t next = 0; next < patch_.size(); ++next) {
    const int32_t at = patch_[next], x = at % width, y = at / width;
    reach(x > 0, at - 1), reach(x + 1 < width, at + 1), reach(y > 0, at - width), reach(y + 1 < height, at + width);
  }
}

// An object that stands still has its outline in the picture. The hole that one left has it in the background, and a
// patch of light has none: those two become background.
void Backdrop::judge_patch(const uint8_t* picture) {
  const int32_t count = height * width;
  float now = 0, before = 0, sides = 0;
  for (const int32_t at : patch_) {
    const int32_t x = at % width, y = at / width;
    if (x < 2 || x + 2 >= width || y < 2 || y + 2 >= height) continue;
    for (const int32_t step : {-1, 1, -width, width}) {
      const int32_t out = at + 2 * step, in = differs_[at - step] ? at - step : at;
      if (differs_[at + step] || differs_[out]) continue;
      ++sides;
      for (int32_t c = 0; c < 3; ++c) {
        now += std::abs(picture[3 * in + c] - picture[3 * out + c]);
        before += std::fabs(colour_[c * count + in] - colour_[c * count + out]);
      }
    }
  }
  const bool small = 4 * patch_.size() < differs_.size();
  const bool object = sides ? now > kOutlineRatio * before && now > 3 * kOutlineLevels * sides : small;
  const float wait_s = object ? kLongestStillS : small && sides * sides < 4 * patch_.size() ? kUnsureS : 0;
  for (const int32_t at : patch_) {
    if (still_s_[at] < wait_s) continue;
    for (int32_t c = 0; c < 3; ++c) colour_[c * count + at] = picture[3 * at + c];
    still_s_[at] = 0;
  }
}

void Backdrop::draw(uint8_t* picture) const {
  const int32_t count = height * width;
  for (int32_t c = 0; c < 3; ++c)
    for (int32_t k = 0; k < count; ++k) picture[3 * k + c] = static_cast<uint8_t>(std::clamp(colour_[c * count + k] + 0.5f, 0.f, 255.f));
}

void Backdrop::adopt(const uint8_t* picture) {
  const int32_t count = height * width;
  for (int32_t k = 0; k < 3 * count; ++k) colour_[k % 3 * count + k / 3] = picture[k];
  std::fill(still_s_.begin(), still_s_.end(), 0);
  fresh_ = false;
}

void Backdrop::subtract(const uint8_t* picture, float dt_s, uint8_t* mask) {
  const int32_t count = height * width;
  float *colour = colour_.data(), gain[3];
  if (fresh_) adopt(picture);
  measure_light(picture, gain);
  compare(count, picture, gain, dt_s,
          {colour, colour + count, colour + 2 * count, noise_.data(), resting_.data(), still_s_.data()}, differs_.data());
  despeckle(differs_.data(), height, width, mask);
  if ((unjudged_s_ += dt_s) < kJudgeS) return;
  unjudged_s_ = 0;
  std::transform(still_s_.begin(), still_s_.end(), still_.begin(), [](float still_s) { return still_s > kStillS; });
  const uint8_t *first = still_.data(), *seed = first;
  while ((seed = static_cast<const uint8_t*>(std::memchr(seed, 1, first + count - seed)))) {
    gather_patch(static_cast<int32_t>(seed - first));
    judge_patch(picture);
  }
}

}  // namespace osmo
