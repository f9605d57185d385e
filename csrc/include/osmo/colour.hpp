// What a fixed camera's pixels say of a box: its colours, and how much of it is not the background.
#pragma once

#include <cstdint>
#include <vector>

#include "osmo/camera.hpp"

namespace osmo {

constexpr int32_t kStripes = 4, kColourBins = 56, kDescriptorWidth = kStripes * kColourBins;

// Channel c (blue, green, red) of pixel (x, y) is data[y * row_stride + x * pixel_stride + c * channel_stride].
// A grey picture has a channel_stride of 0.
struct Picture {
  const uint8_t* data;
  int32_t height, width;
  int64_t row_stride, pixel_stride, channel_stride;
  double scale;  // pixels for each unit of the boxes
};

// Every `step`-th pixel of the empty view, learned from the pictures so far.
struct Background {
  int32_t step = 0, rows = 0, columns = 0;
  std::vector<uint32_t> cells;  // (rows, columns), from the low byte: blue, green, red, and the times seen
  double next_row = 0;
  double unrest = 0;  // the share of it that the latest pictures contradict
};

// It allocates only when the pictures change their size.
class Extractor {
 public:
  // Boxes that score `least_score` are described, and those that score `sure_score` are kept out of the background.
  // `whitening` is (kDescriptorWidth, kDescriptorWidth), and multiplies each descriptor from the right; or null.
  Extractor(double frame_s, double least_score, double sure_score, const float* whitening);

  // Learn from the next picture, and describe N boxes in it.
  //   boxes:      (N, columns) x1, y1, x2, y2, score, ...
  //   descriptors:      (N, kDescriptorWidth) the square roots of an HSV histogram in stripes, so that a dot product is
  //               Bhattacharyya's coefficient. Zeros for a box that is bad, too small or outside the picture.
  //   foreground: (N) as `foreground` gives it
  void extract(const Picture& picture, int64_t count, const double* boxes, int64_t columns, float* descriptors, float* foreground);

  // The share of a box's middle that differs from the background, or NaN where that is not known.
  // The picture of the latest `extract` must still be there.
  float foreground(const double* box) const;

  Background background;
  Camera camera;
  CameraMotion motion;  // from the picture before to that of the latest `extract`

 private:
  void learn(int64_t count, const double* boxes, int64_t columns);
  float describe(const double* box, float* descriptor) const;

  double frame_s_, least_score_, sure_score_;
  std::vector<float> whitening_;
  std::vector<uint8_t> taken_;  // (rows, columns): 1 under a sure box
  Picture picture_{};
};

// `extractor->foreground`, for the compiled step.
float foreground_under(const Extractor* extractor, double x1, double y1, double x2, double y2) noexcept;

// Write `extractor->motion` to out[0..2] as x, y and zoom, for the compiled step.
void camera_motion(const Extractor* extractor, double* out) noexcept;

}  // namespace osmo
