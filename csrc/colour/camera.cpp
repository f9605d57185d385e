// A search over the signs of coarse slopes finds the shift, and robust Lucas-Kanade steps refine shift and zoom.
// The last steps read the picture itself, so that a thumbnail's aliasing does not limit them.
#include "osmo/camera.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "osmo/colour.hpp"

namespace osmo {
namespace {

constexpr int32_t kMostCells = 128, kLeastCells = 24;  // along a side of the thumbnail
constexpr int32_t kCoarseCells = kMostCells / 4, kReach = 7;  // the search's level, and its range in those cells
constexpr int32_t kBlock[] = {4, 3, 2};                       // on each level, a square of this side gives one point
constexpr int32_t kMostPoints = 32 * 32, kLeastPoints = 20, kProbes = 160;
constexpr int32_t kLeastSlope = 6, kLeastCoarseSlope = 3;  // levels of grey over two cells
constexpr float kNoise = 3;                                // levels of grey
constexpr float kAgreeing = 0.3f;                          // cells: a point that is off by less agrees with a motion
constexpr double kStillShare = 0.6, kLeastShare = 0.35;    // of the points agree with no motion, or with one reported
constexpr double kStillCells = 0.04, kStillPx = 0.5;       // less motion than either is none
constexpr double kLeastErrors = 4, kProbeErrors = 2;       // so is less than this many standard errors
constexpr double kLeastMatch = 0.3, kLeastMatchErrors = 5;  // of the search's correlation
constexpr int32_t kZones = 4, kLeastZones = 7;              // a motion must be seen in so many of 4 x 4 zones
constexpr double kAsideX = 2, kAsideY = 1, kMostAside = 0.6;  // so many cells aside, far fewer points must agree
constexpr int32_t kMostPasses = 5;  // over the picture itself
constexpr double kSettledCells = 0.015, kMostZoom = 0.15;

struct Grid {
  int32_t step, rows, columns;
};

Grid grid_for(int32_t height, int32_t width) {
  const int32_t step = (std::max({height, width, 1}) - 1) / kMostCells + 1;
  if (std::min(height, width) / step < kLeastCells) return {step, 0, 0};
  return {step, height / step, width / step};
}

// The grey of a cell is the mean of green at four places in each of two rows.
class Sampler {
 public:
  Sampler(const Picture& picture, int32_t step) : picture_(picture) {
    for (int64_t k = 0; k < 8; ++k)
      offsets_[k] = picture.channel_stride + (2 * k + 1) * step / 16 * picture.pixel_stride +
                    (k % 2 * 2 + 1) * step / 4 * picture.row_stride;
  }

  const uint8_t* corner(int32_t x, int32_t y) const {
    return picture_.data + y * picture_.row_stride + x * picture_.pixel_stride;
  }

  int32_t sum(const uint8_t* corner) const {
    int32_t sum = 0;
    for (const int64_t offset : offsets_) sum += corner[offset];
    return sum;
  }

  void prefetch_rows(const uint8_t* corner) const {
    __builtin_prefetch(corner + offsets_[0]), __builtin_prefetch(corner + offsets_[1]);
  }

  void prefetch(const uint8_t* corner) const {
    prefetch_rows(corner);
    __builtin_prefetch(corner + offsets_[6]), __builtin_prefetch(corner + offsets_[7]);
  }

 private:
  const Picture picture_;
  int64_t offsets_[8];
};

// A motion about the thumbnail's middle, in the cells of one level.
struct Warp {
  double x = 0, y = 0, zoom = 0;
};

int32_t count_bits(uint64_t bits) {
  bits -= bits >> 1 & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
  return static_cast<int32_t>(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

// Two bits for each cell of the coarsest level: its slope across, and its slope down. Exposure leaves them alone.
struct Signs {
  uint64_t steep[kCoarseCells] = {}, rising[kCoarseCells] = {};

  Signs(const uint8_t* cells, int32_t rows, int32_t columns) {
    for (int32_t row = 1; row < rows - 1; ++row)
      for (int32_t column = 1; column < columns - 1; ++column)
        for (const int32_t down : {0, 1}) {
          const int32_t at = row * columns + column, apart = down ? columns : 1, bit = 2 * column + down;
          const int32_t low = cells[at - apart], high = cells[at + apart];
          steep[row] |= uint64_t((low > 0) & (high > 0) & (std::abs(high - low) >= kLeastCoarseSlope)) << bit;
          rising[row] |= uint64_t(high > low) << bit;
        }
  }
};

// The whole shift at which most signs match, if that is more than chance.
std::optional<Warp> search(const Signs& before, const Signs& now, int32_t rows) {
  Warp best;
  int32_t best_lead = 0, best_count = 0;
  for (int32_t x = -kReach; x <= kReach; ++x) {
    const int32_t left = std::max(2 * x, 0), right = std::max(-2 * x, 0);
    uint64_t steep[kCoarseCells], rising[kCoarseCells];
    for (int32_t row = 0; row < rows; ++row)
      steep[row] = before.steep[row] << left >> right, rising[row] = before.rising[row] << left >> right;
    for (int32_t y = -kReach; y <= kReach; ++y) {
      const int32_t first = std::max(1, 1 - y), end = std::min(rows - 1, rows - 1 - y);
      int32_t count = 0, wrong = 0;
      for (int32_t row = first; row < end; ++row) {
        const uint64_t both = steep[row] & now.steep[row + y];
        count += count_bits(both), wrong += count_bits(both & (rising[row] ^ now.rising[row + y]));
      }
      const int32_t lead = count - 2 * wrong - std::abs(x) - std::abs(y);  // of equals, the nearest
      if (lead > best_lead) best = {double(x), double(y), 0}, best_lead = lead, best_count = count;
    }
  }
  if (best_lead <= std::max(kLeastMatch * best_count, kLeastMatchErrors * std::sqrt(best_count))) return {};
  return best;
}

}  // namespace

// The points of one level, each with the grey that the new picture has where a warp takes it.
class Camera::Fit {
 public:
  explicit Fit(const Camera& camera) : camera_(camera) {}

  void read_level(int32_t index) {
    const Level& level = start(index);
    const float grow = float(1 + warp.zoom), left = float(middle_x_ + warp.x), top = float(middle_y_ + warp.y);
    for (const Point& point : level.points) {
      const float x = grow * (point.column - middle_x_) + left, y = grow * (point.row - middle_y_) + top;
      if (!(x >= 0 && y >= 0 && x < level.columns - 1 && y < level.rows - 1)) continue;
      const int32_t column = int32_t(x), row = int32_t(y);
      const uint8_t *above = level.now.data() + row * level.columns + column, *below = above + level.columns;
      if (!above[0] || !above[1] || !below[0] || !below[1]) continue;
      const float upper = above[0] + (x - column) * (above[1] - above[0]);
      const float lower = below[0] + (x - column) * (below[1] - below[0]);
      add(point, upper + (y - row) * (lower - upper), 0);
    }
  }

  // Of every `stride`-th point.
  void read_picture(const Picture& picture, size_t stride) {
    const Level& level = start(0);
    const Sampler sampler(picture, camera_.step_);
    const float grow = float(1 + warp.zoom), left = float(middle_x_ + warp.x), top = float(middle_y_ + warp.y);
    const float step = float(camera_.step_), per_pixel = 1 / step;
    const uint8_t* corners[kMostPoints];
    for (size_t k = 0; k < level.points.size(); k += stride) {
      const Point& point = level.points[k];
      const float x = grow * (point.column - middle_x_) + left, y = grow * (point.row - middle_y_) + top;
      if (!(x >= 0 && y >= 0 && x < level.columns - 1.01f && y < level.rows - 1.01f)) continue;
      if (!level.now[int32_t(y + 0.5f) * level.columns + int32_t(x + 0.5f)]) continue;
      // Each point rounds in its own way, so that together they are at the fraction of a pixel that was asked for.
      const int32_t pixel_x = int32_t(x * step + (k * 5 % 16 + 0.5f) / 16);
      const int32_t pixel_y = int32_t(y * step + (k * 4 % 13 + 0.5f) / 13);
      sampler.prefetch(corners[count_] = sampler.corner(pixel_x, pixel_y));
      add(point, 0, point.slope_x * (x - pixel_x * per_pixel) + point.slope_y * (y - pixel_y * per_pixel));
    }
    for (int32_t k = 0; k < count_; ++k) now_[k] = sampler.sum(corners[k]) / 8.f;
  }

  // Improve `warp` from what was read, in rounds that each trust the points by how well they fitted the last.
  bool improve(int32_t rounds) {
    if (count_ < kLeastPoints) return false;
    for (; (count_ + padding_) % kLanes; ++padding_) {
      const int32_t k = count_ + padding_;
      before_[k] = now_[k] = per_grey_[k] = across_[k] = down_[k] = outward_[k] = 0;
    }
    std::fill_n(trust_, count_, 1.f), std::fill_n(trust_ + count_, padding_, 0.f);
    Warp change;
    for (int32_t round = 0; round < rounds; ++round) {
      if (!compare(change)) return false;
      weigh();
      change = solve();
    }
    warp = {warp.x + change.x, warp.y + change.y, warp.zoom + change.zoom};
    return std::abs(warp.zoom) <= kMostZoom;
  }

  // These describe the last `improve`.
  double agreeing_share() const {
    return double(std::count_if(off_, off_ + count_, [](float off) { return off < kAgreeing; })) / count_;
  }

  bool is_widespread() const {
    const Level& level = camera_.levels_[0];
    int32_t all[kZones * kZones] = {}, agreeing[kZones * kZones] = {}, zones = 0;
    for (int32_t k = 0; k < count_; ++k) {
      const int32_t zone = points_[k]->row * kZones / level.rows * kZones + points_[k]->column * kZones / level.columns;
      ++all[zone], agreeing[zone] += off_[k] < kAgreeing;
    }
    for (int32_t zone = 0; zone < kZones * kZones; ++zone)
      zones += agreeing[zone] >= std::max(2.0, kLeastShare * all[zone]);
    return zones >= kLeastZones;
  }

  // In cells, as a root mean square over the picture.
  double distance_from(const Warp& other) const {
    const double x = warp.x - other.x, y = warp.y - other.y, zoom = warp.zoom - other.zoom;
    return std::sqrt(x * x + y * y + zoom * zoom * spread());
  }

  bool is_negligible(double errors = kLeastErrors) const {
    return distance_from({}) < std::max({kStillCells, kStillPx / camera_.step_, errors * error_});
  }

  CameraMotion motion(double scale) const {
    const double unit = camera_.step_ / scale;
    const double x = warp.x - warp.zoom * (middle_x_ + 0.5), y = warp.y - warp.zoom * (middle_y_ + 0.5);
    return {x * unit, y * unit, warp.zoom};
  }

  Warp warp;

 private:
  static constexpr int32_t kLanes = 8, kBins = 128;
  static constexpr float kBinsPerCell = 64, kLeastWidth = 0.08f, kWidthPerMedian = 3;
  static constexpr double kDamping = 0.5;  // what the slopes do not show, such as motion along stripes, stays put

  const Level& start(int32_t index) {
    const Level& finest = camera_.levels_[0];
    middle_x_ = finest.columns / float(2 << index) - 0.5f, middle_y_ = finest.rows / float(2 << index) - 0.5f;
    count_ = padding_ = 0;
    return camera_.levels_[index];
  }

  // `rounding` is the grey that was missed by reading at a whole pixel.
  void add(const Point& point, float grey, float rounding) {
    const int32_t k = count_++;
    points_[k] = &point, before_[k] = point.grey - rounding, now_[k] = grey, per_grey_[k] = point.per_grey;
    across_[k] = point.slope_x * point.per_grey, down_[k] = point.slope_y * point.per_grey;
    outward_[k] = across_[k] * (point.column - middle_x_) + down_[k] * (point.row - middle_y_);
  }

  // The mean square of the distance from the middle.
  double spread() const { return (middle_x_ * middle_x_ + middle_y_ * middle_y_) / 3; }

  // The sum of trust * a * b, in an order that is fixed and yet suits vectors.
  double dot(const float* a, const float* b = nullptr) const {
    float lanes[kLanes] = {};
    for (int32_t k = 0; k < count_; k += kLanes, a += kLanes, b += b ? kLanes : 0)
      for (int32_t lane = 0; lane < kLanes; ++lane) lanes[lane] += trust_[k + lane] * a[lane] * (b ? b[lane] : 1);
    double sum = 0;
    for (const float lane : lanes) sum += lane;
    return sum;
  }

  // Match the exposures by the trusted points' mean and variance, and find how far off each point is.
  bool compare(const Warp& change) {
    std::fill_n(off_, count_ + padding_, 1.f);
    const double total = dot(off_), before = dot(before_) / total, now = dot(now_) / total;
    const double variance = dot(now_, now_) / total - now * now;
    if (!(variance >= 1)) return false;
    const float gain = float(std::sqrt(std::max(dot(before_, before_) / total - before * before, 1.0) / variance));
    const float bias = float(before - gain * now), x = float(change.x), y = float(change.y), zoom = float(change.zoom);
    for (int32_t k = 0; k < count_ + padding_; ++k) {
      lack_[k] = (before_[k] - gain * now_[k] - bias) * per_grey_[k];
      off_[k] = std::abs(lack_[k] - x * across_[k] - y * down_[k] - zoom * outward_[k]);
    }
    return true;
  }

  void weigh() {
    int32_t bins[kBins] = {}, median = 0;
    for (int32_t k = 0; k < count_; ++k) ++bins[int32_t(std::min(off_[k] * kBinsPerCell, kBins - 1.f))];
    for (int32_t below = bins[0]; 2 * below < count_; below += bins[++median]) continue;
    const float per_width = 1 / std::max(kLeastWidth, kWidthPerMedian * (median + 0.5f) / kBinsPerCell);
    for (int32_t k = 0; k < count_; ++k) {  // Geman and McClure's weights
      const float off = off_[k] * per_width, root = 1 / (1 + off * off);
      trust_[k] = root * root;
    }
  }

  Warp solve() {
    const double xx = dot(across_, across_) + kDamping, yy = dot(down_, down_) + kDamping;
    const double zz = dot(outward_, outward_) + kDamping * spread();
    const double xy = dot(across_, down_), xz = dot(across_, outward_), yz = dot(down_, outward_);
    const double x = dot(across_, lack_), y = dot(down_, lack_), z = dot(outward_, lack_);
    const double cxx = yy * zz - yz * yz, cxy = xz * yz - xy * zz, cxz = xy * yz - xz * yy;  // cofactors
    const double cyy = xx * zz - xz * xz, cyz = xy * xz - xx * yz, czz = xx * yy - xy * xy;
    const double whole = xx * cxx + xy * cxy + xz * cxz;
    error_ = std::sqrt(dot(off_, off_) / count_ * (cxx + cyy + czz * spread()) / whole);
    return {(cxx * x + cxy * y + cxz * z) / whole, (cxy * x + cyy * y + cyz * z) / whole,
            (cxz * x + cyz * y + czz * z) / whole};
  }

  const Camera& camera_;
  float middle_x_ = 0, middle_y_ = 0;
  int32_t count_ = 0, padding_ = 0;
  double error_ = 0;  // the standard error of the motion, in cells
  const Point* points_[kMostPoints];
  float before_[kMostPoints], now_[kMostPoints], per_grey_[kMostPoints];
  float across_[kMostPoints], down_[kMostPoints], outward_[kMostPoints];  // what x, y and zoom each make up of `lack_`
  float lack_[kMostPoints], off_[kMostPoints], trust_[kMostPoints];
};

void Camera::resize(int32_t height, int32_t width) {
  const Grid grid = grid_for(height, width);
  height_ = height, width_ = width, step_ = grid.step;
  for (int32_t index = 0; index < kLevels; ++index) {
    Level& level = levels_[index];
    level.rows = grid.rows >> index, level.columns = grid.columns >> index;
    level.before.assign(level.rows * level.columns, 0), level.now = level.before;
    level.points.clear(), level.points.reserve(level.before.size() / (kBlock[index] * kBlock[index]) + kMostCells);
  }
}

// Until `shrink`, the new thumbnail is only its mask.
void Camera::mask(double per_unit, int64_t count, const double* boxes, int64_t columns, double least_score) {
  Level& level = levels_[0];
  const auto cell = [&](double place, int32_t more, int32_t cells) {
    return static_cast<int32_t>(std::clamp<double>(place * per_unit + more, 0, cells));
  };
  std::fill(level.now.begin(), level.now.end(), 255);
  for (const double* box = boxes; box < boxes + count * columns; box += columns) {
    if (!(box[4] >= least_score) || !std::isfinite(box[0] + box[1] + box[2] + box[3])) continue;
    const int32_t left = cell(box[0], 0, level.columns), right = cell(box[2], 1, level.columns);
    for (int32_t row = cell(box[1], 0, level.rows), end = cell(box[3], 1, level.rows); row < end; ++row)
      std::fill_n(level.now.data() + row * level.columns + left, right - left, 0);
  }
}

void Camera::shrink(const Picture& picture) {
  const Sampler sampler(picture, step_);
  const int32_t rows = levels_[0].rows, columns = levels_[0].columns, step = step_;
  const int64_t along = step * picture.pixel_stride;
  uint8_t* cell = levels_[0].now.data();
  for (int32_t row = 0; row < rows; ++row) {
    const uint8_t* first = sampler.corner(0, row * step);
    const uint8_t* next = sampler.corner(0, std::min(row + 1, rows - 1) * step);
    for (int32_t column = 0; column < columns; ++column) {
      sampler.prefetch_rows(next + column * along);
      *cell++ &= std::max((sampler.sum(first + column * along) + 4) >> 3, 1);
    }
  }
}

void Camera::halve() {
  for (int32_t index = 1; index < kLevels; ++index) {
    const Level& fine = levels_[index - 1];
    const int32_t columns = levels_[index].columns;
    for (int32_t row = 0; row < levels_[index].rows; ++row) {
      const uint8_t *above = fine.now.data() + 2 * row * fine.columns, *below = above + fine.columns;
      uint8_t* out = levels_[index].now.data() + row * columns;
      for (int32_t k = 0; k < columns; ++k) {
        const uint8_t a = above[2 * k], b = above[2 * k + 1], c = below[2 * k], d = below[2 * k + 1];
        out[k] = std::min(std::min(a, b), std::min(c, d)) ? (a + b + c + d + 2) >> 2 : 0;
      }
    }
  }
}

// Make the new thumbnail the earlier one, and pick the steepest cell in each of its blocks.
void Camera::remember() {
  for (int32_t index = 0; index < kLevels; ++index) {
    Level& level = levels_[index];
    level.before.swap(level.now), level.points.clear();
    const int32_t columns = level.columns, block = kBlock[index];
    for (int32_t top = 1; top < level.rows - 1; top += block) {
      int16_t best[kMostCells + 4] = {};  // from the high bits: a column's steepest slope, its row, and two to spare
      for (int32_t row = top; row < std::min(top + block, level.rows - 1); ++row) {
        const uint8_t* cells = level.before.data() + row * columns;
        for (int32_t k = 1; k < columns - 1; ++k) {
          const int16_t left = cells[k - 1], right = cells[k + 1], up = cells[k - columns], down = cells[k + columns];
          const int16_t least = std::min<int16_t>(std::min(std::min(left, right), std::min(up, down)), cells[k]);
          const int16_t slope = std::max(left, right) - std::min(left, right) + std::max(up, down) - std::min(up, down);
          best[k] = std::max<int16_t>(best[k], least ? slope << 4 | (row - top) << 2 : 0);
        }
      }
      for (int32_t first = 1; first < columns - 1; first += block) {
        int32_t key = 0;
        for (int32_t k = 0; k < block; ++k) key = std::max(key, best[first + k] | k);
        if (key >> 4 < kLeastSlope) continue;
        const int16_t column = first + (key & 3), row = top + (key >> 2 & 3);
        const uint8_t* at = level.before.data() + row * columns + column;
        const float x = 0.5f * (at[1] - at[-1]), y = 0.5f * (at[columns] - at[-columns]);
        level.points.push_back({column, row, float(*at), x, y, 1 / std::sqrt(x * x + y * y + kNoise * kNoise)});
      }
    }
  }
}

// Odd, so that the probes form no columns.
size_t Camera::probe_stride() const { return (levels_[0].points.size() / kProbes) | 1; }

bool Camera::is_still(const Picture& picture) const {
  Fit fit(*this);
  fit.read_picture(picture, probe_stride());
  return fit.improve(2) && fit.is_negligible(kProbeErrors) && fit.agreeing_share() >= kStillShare;
}

CameraMotion Camera::measure(const Picture& picture) const {
  const Level& coarse = levels_[kLevels - 1];
  const auto found = search({coarse.before.data(), coarse.rows, coarse.columns},
                            {coarse.now.data(), coarse.rows, coarse.columns}, coarse.rows);
  if (!found) return {};
  Fit fit(*this);
  fit.warp = *found;
  for (int32_t index = kLevels - 1; index >= 0; --index) {
    for (int32_t pass = 0; pass <= index; ++pass)
      if (fit.read_level(index); !fit.improve(2)) return {};
    if (index) fit.warp.x *= 2, fit.warp.y *= 2;
  }
  for (int32_t pass = 0; pass < kMostPasses; ++pass) {
    const Warp last = fit.warp;
    if (fit.read_picture(picture, 1); !fit.improve(2)) return {};
    if (fit.distance_from(last) < kSettledCells) break;
  }
  const double share = fit.agreeing_share();
  if (fit.is_negligible() || share < kLeastShare || !fit.is_widespread()) return {};
  const CameraMotion motion = fit.motion(picture.scale);

  // Noise on a smooth picture agrees about as well with any motion.
  fit.warp.x += kAsideX, fit.warp.y += kAsideY;
  fit.read_picture(picture, probe_stride());
  if (fit.improve(1) && fit.agreeing_share() > kMostAside * share) return {};

  // Something large that has no box may have led the search astray.
  fit.warp = {};
  fit.read_picture(picture, probe_stride());
  return fit.improve(3) && fit.is_negligible() && fit.agreeing_share() >= share ? CameraMotion{} : motion;
}

CameraMotion Camera::follow(const Picture& picture, int64_t count, const double* boxes, int64_t columns,
                            double least_score) {
  if (picture.height != height_ || picture.width != width_) resize(picture.height, picture.width);
  if (!levels_[0].rows || !(picture.scale > 0) || !std::isfinite(picture.scale)) return {};
  mask(picture.scale / step_, count, boxes, columns, least_score);
  if (is_still(picture)) return {};
  shrink(picture);
  halve();
  const CameraMotion motion = measure(picture);
  remember();
  return motion;
}

Thumbnail Camera::thumbnail() const {
  return {height_, width_, levels_[0].rows, levels_[0].columns, levels_[0].before};
}

bool Camera::restore(const Thumbnail& thumbnail) {
  const Grid grid = grid_for(thumbnail.height, thumbnail.width);
  if (thumbnail.rows != grid.rows || thumbnail.columns != grid.columns ||
      thumbnail.cells.size() != size_t(grid.rows) * grid.columns)
    return false;
  resize(thumbnail.height, thumbnail.width);
  levels_[0].now = thumbnail.cells;
  halve();
  remember();
  return true;
}

}  // namespace osmo
