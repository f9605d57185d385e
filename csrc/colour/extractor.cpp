#include <algorithm>
#include <cmath>
#include <limits>

#include "../simd.hpp"
#include "samples.hpp"

namespace osmo {
namespace {

constexpr double kRefreshS = 0.5;                // each row of the background is visited this often
constexpr double kMiddleX = 0.7, kMiddleY = 0.9;  // the part of a box that is sampled
constexpr double kLeastSidePx = 3;
constexpr double kMostUnrest = 0.25;  // beyond it the light has changed or the camera moves
constexpr float kLeastKnown = 0.5f, kUnknown = std::numeric_limits<float>::quiet_NaN();

const Samples& widest_samples() {
#ifdef OSMO_X86
  if (widest_simd() != Simd::kBaseline) return kSamplesAvx2;
#endif
  return kSamplesBaseline;
}

const Samples& samples = widest_samples();

bool is_usable(const double* box, double scale) {
  return std::isfinite(box[0] + box[1] + box[2] + box[3]) && (box[2] - box[0]) * scale >= kLeastSidePx &&
         (box[3] - box[1]) * scale >= kLeastSidePx;
}

// Spread `count` samples over the middle of low .. high, in cells.
template <int32_t count>
void spread(double low, double high, double middle, int32_t cells, int32_t (&out)[count]) {
  const double apart = middle * (high - low) / count, first = 0.5 * (low + high - (count - 1) * apart);
  for (int32_t k = 0; k < count; ++k) {
    const double at = first + k * apart;
    out[k] = static_cast<int32_t>(at >= 0 && at < cells ? at : -1);
  }
}

int32_t cell_at(double place, int32_t low, int32_t high) {
  return static_cast<int32_t>(std::clamp<double>(place, low, high));
}

}  // namespace

Extractor::Extractor(double frame_s, double least_score, double sure_score, const float* whitening)
    : frame_s_(frame_s), least_score_(least_score), sure_score_(sure_score) {
  if (whitening) whitening_.assign(whitening, whitening + kDescriptorWidth * kDescriptorWidth);
}

void Extractor::learn(int64_t count, const double* boxes, int64_t columns) {
  const int32_t step = (std::max(picture_.height, picture_.width) + kMostColumns - 1) / kMostColumns;
  const int32_t rows = (picture_.height + step - 1) / step, across = (picture_.width + step - 1) / step;
  const bool fresh = step != background.step || rows != background.rows || across != background.columns ||
                     background.cells.size() != static_cast<size_t>(rows) * across;
  if (fresh) background = {step, rows, across, std::vector<uint32_t>(static_cast<size_t>(rows) * across), 0, 0};
  taken_.resize(background.cells.size());

  const double share = fresh ? 1 : std::min(1.0, frame_s_ / kRefreshS), per_unit = picture_.scale / step;
  const double until = background.next_row + share * rows;
  double unrest = 0;
  const int32_t first = cell_at(background.next_row, 0, rows - 1), end = cell_at(until, first, first + rows);
  for (const int32_t lap : {0, rows}) {  // the rows that are due may wrap round the bottom
    const int32_t top = std::max(first - lap, 0), bottom = std::clamp(end - lap, top, rows);
    std::fill(taken_.begin() + top * across, taken_.begin() + bottom * across, 0);
    for (const double* box = boxes; box < boxes + count * columns; box += columns) {
      if (!(box[4] >= sure_score_) || !is_usable(box, picture_.scale)) continue;
      const int32_t left = cell_at(box[0] * per_unit, 0, across), right = cell_at(box[2] * per_unit + 1, left, across);
      const int32_t last = cell_at(box[3] * per_unit + 1, top, bottom);
      for (int32_t row = cell_at(box[1] * per_unit, top, bottom); row < last; ++row)
        std::fill_n(taken_.data() + row * across + left, right - left, 1);
    }
    for (int32_t row = top; row < bottom; ++row)
      unrest += samples.learn_row(picture_, background, row, taken_.data() + row * across);
  }
  background.next_row = std::fmod(until, rows);
  background.unrest += (unrest - (end - first) * background.unrest) / rows;
}

float Extractor::describe(const double* box, float* descriptor) const {
  if (!is_usable(box, picture_.scale)) return kUnknown;
  int32_t columns[kAcross], rows[kDown];
  const double per_unit = picture_.scale / background.step;
  spread(box[0] * per_unit, box[2] * per_unit, kMiddleX, background.columns, columns);
  spread(box[1] * per_unit, box[3] * per_unit, kMiddleY, background.rows, rows);
  const Shares shares =
      samples.describe(picture_, background, columns, rows, whitening_.empty() ? nullptr : whitening_.data(), descriptor);
  return shares.known < kLeastKnown || background.unrest > kMostUnrest ? kUnknown : shares.foreground;
}

void Extractor::extract(const Picture& picture, int64_t count, const double* boxes, int64_t columns, float* descriptors,
               float* foreground) {
  picture_ = picture;
  motion = camera.follow(picture, count, boxes, columns, least_score_);
  learn(count, boxes, columns);
  std::fill_n(descriptors, count * kDescriptorWidth, 0.f);
  for (int64_t k = 0; k < count; ++k) {
    const double* box = boxes + k * columns;
    foreground[k] = box[4] >= least_score_ ? describe(box, descriptors + k * kDescriptorWidth) : kUnknown;
  }
}

float Extractor::foreground(const double* box) const { return describe(box, nullptr); }

float foreground_under(const Extractor* extractor, double x1, double y1, double x2, double y2) noexcept {
  const double box[] = {x1, y1, x2, y2};
  return extractor->foreground(box);
}

void camera_motion(const Extractor* extractor, double* out) noexcept {
  out[0] = extractor->motion.x, out[1] = extractor->motion.y, out[2] = extractor->motion.zoom;
}

}  // namespace osmo
