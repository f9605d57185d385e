// How the camera itself moved from one picture to the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace osmo {

struct Picture;

// What was at p is now at (1 + zoom) * p + (x, y), in the boxes' unit and from the picture's top left.
struct CameraMotion {
  double x = 0, y = 0, zoom = 0;
};

// The earlier picture, in grey. It is kept for as long as the pictures agree with it.
struct Thumbnail {
  int32_t height = 0, width = 0;  // of the picture
  int32_t rows = 0, columns = 0;
  std::vector<uint8_t> cells;  // (rows, columns): 1 to 255, or 0 under a box
};

// It allocates only when the pictures change their size.
class Camera {
 public:
  // The motion since the last picture: exactly zero if there was none, or if the pictures do not tell.
  // `boxes` are as in `Extractor::extract`, and what lies under those that score `least_score` is ignored.
  CameraMotion follow(const Picture& picture, int64_t count, const double* boxes, int64_t columns, double least_score);

  Thumbnail thumbnail() const;
  // False, with nothing changed, if its shape does not go with its picture's.
  bool restore(const Thumbnail& thumbnail);

 private:
  static constexpr int32_t kLevels = 3;

  // A cell of the earlier picture with a steep slope.
  struct Point {
    int16_t column, row;
    float grey, slope_x, slope_y;
    float per_grey;  // the cells of displacement that one level of grey stands for
  };

  // The thumbnail, or the level before at half its size.
  struct Level {
    int32_t rows = 0, columns = 0;
    std::vector<uint8_t> before, now;
    std::vector<Point> points;
  };

  class Fit;

  void resize(int32_t height, int32_t width);
  void mask(double per_unit, int64_t count, const double* boxes, int64_t columns, double least_score);
  void shrink(const Picture& picture);
  void halve();
  void remember();
  size_t probe_stride() const;
  bool is_still(const Picture& picture) const;
  CameraMotion measure(const Picture& picture) const;

  int32_t height_ = 0, width_ = 0, step_ = 0;  // pixels
  Level levels_[kLevels];
};

}  // namespace osmo
