// Silhouettes are laid on the mask one by one, the best first, and then each is moved once more with the others in place.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <queue>

#include "osmo/motion.hpp"

namespace osmo {
namespace {

// The share of its box's width that an object nearly always fills, from the top down, and the more that it may.
constexpr int32_t kLines = 12;
constexpr float kProfile[kLines] = {0.35f, 0.45f, 0.75f, 0.8f, 0.8f, 0.8f, 0.75f, 0.7f, 0.7f, 0.7f, 0.7f, 0.6f};
constexpr float kReach = 0.4f, kReachUp = 0.03f;
// A silhouette's worth is the share of it that is marked and under no other, with these weights on the rest.
constexpr float kMarked = 0.3f, kBeyondEnds = 0.2f, kBeside = 0.1f, kOddScale = 5, kPrice = 0.4f;
constexpr float kLeastOwn = 0.1f;  // of that share
constexpr float kNearly = -0.1f;   // a place that is worth this much may be near a good one
constexpr float kLeastScore = 0.2f, kScorePerWorth = 1.3f, kMostScore = 0.9f;
constexpr float kLeastHeightPx = 4;
constexpr int32_t kMostMoves = 12;

struct Place {
  float x, foot, scale, worth = 0, own = 0;
  bool operator<(const Place& other) const { return worth < other.worth; }
};

// Running sums along a mask's rows.
class RowSums {
 public:
  RowSums(const uint8_t* mask, int32_t height, int32_t width) : stride_(width + 1), sums_(height * stride_) {
    for (int32_t y = 0; y < height; ++y, mask += width) {
      if (!std::memchr(mask, 1, width)) continue;
      int16_t *sums = row(y), sum = 0;
      for (int32_t x = 0; x < width; ++x) sums[x + 1] = sum += mask[x];
    }
  }
  int16_t* row(int32_t y) { return &sums_[y * stride_]; }
  int32_t between(int32_t y, int32_t left, int32_t right) const { return sums_[y * stride_ + right] - sums_[y * stride_ + left]; }

 private:
  int32_t stride_;
  std::vector<int16_t> sums_;
};

class Canvas {
 public:
  Canvas(const uint8_t* mask, int32_t height, int32_t width, UsualSize usual)
      : mask_(mask), height_(height), width_(width), usual_(usual), layers_(height * width), marked_(mask, height, width),
        free_(marked_) {}

  float tall(const Place& p) const {
    return std::max(p.scale * std::max(usual_.height + usual_.slope * p.foot, usual_.least), kLeastHeightPx);
  }
  float wide(const Place& p) const { return usual_.aspect * tall(p); }

  // The line across a place at a share of its height, or null if it is outside the picture or bare.
  const uint8_t* marked_line(const Place& p, float up) const {
    const float y = p.foot - up * tall(p);
    return y >= 0 && y < height_ && marked_.between(y, 0, width_) ? mask_ + static_cast<int32_t>(y) * width_ : nullptr;
  }

  Place weighed(Place p) const {
    const float h = tall(p), w = wide(p);
    int32_t marked = 0, free = 0, area = 0;
    for (int32_t k = 0; k < kLines; ++k) {
      const float y = p.foot - h + (k + 0.5f) * (h / kLines);
      for (const float half : {0.5f * w * kProfile[k], 0.25f * w * kProfile[k]}) {  // the middle counts twice
        const int32_t left = nearest(p.x - half), right = nearest(p.x + half);
        area += right - left;
        marked += sum(marked_, y, left, right), free += sum(free_, y, left, right);
      }
    }
    const int32_t beyond = 2 * sum(marked_, p.foot - 1.05f * h, nearest(p.x - 0.25f * w), nearest(p.x + 0.25f * w)) +
                           sum(marked_, p.foot + 0.05f * h, nearest(p.x - 0.5f * w), nearest(p.x + 0.5f * w));
    int32_t beside = 0;  // this makes a group be covered from its sides inwards
    for (const float up : {0.4f, 0.7f})
      for (const float side : {-0.6f * w, 0.6f * w})
        beside += sum(marked_, p.foot - up * h, nearest(p.x + side - 0.15f * w), nearest(p.x + side + 0.15f * w));
    const float per_pixel = 1.f / std::max(area, 1);
    p.own = free * per_pixel;
    const float mahalanobis = (kBeyondEnds * beyond / 2 + kBeside * beside) / w, odd = p.scale - 1;
    p.worth = (p.own + kMarked * marked * per_pixel - mahalanobis - kPrice) * p.scale * p.scale - kOddScale * odd * odd;
    return p;
  }

  // The best place nearby.
  Place climbed(Place best) const {
    best = weighed(best);
    for (int32_t moves = 0; moves < kMostMoves; ++moves) {
      const Place from = best;
      const float dx = std::max(1.f, 0.08f * wide(from)), dy = std::max(1.f, 0.04f * tall(from)), ds = dy / tall(from);
      for (const float way : {-1.f, 1.f})
        for (const Place& by : {Place{dx, 0, 0}, {2 * dx, 0, 0}, {0, dy, 0}, {0, 2 * dy, 0}, {0, 0, ds}, {0, dy, ds}})
          best = std::max(best, weighed({from.x + way * by.x, from.foot + way * by.foot, from.scale + way * by.scale}));
      if (!(from < best)) break;
    }
    return best;
  }

  // Lay a silhouette on the mask with 1, and lift it with -1.
  void lay(const Place& p, int32_t layers) {
    const float h = tall(p), w = wide(p), top = p.foot - h;
    for (int32_t y = std::max(top - kReachUp * h, 0.f); y < std::min<float>(p.foot + kReachUp * h, height_); ++y) {
      const float half = 0.5f * w * (kReach + kProfile[std::clamp<int32_t>((y - top) / h * kLines, 0, kLines - 1)]);
      const int32_t left = inside(nearest(p.x - half)), right = inside(nearest(p.x + half)), width = width_;
      int16_t* sums = free_.row(y);
      const int16_t before = sums[right];
      for (int32_t x = left; x < right; ++x) sums[x + 1] = sums[x] + (mask_[y * width + x] & !(layers_[y * width + x] += layers));
      const int16_t change = sums[right] - before;
      for (int32_t x = right + 1; x <= width; ++x) sums[x] += change;
    }
  }

 private:
  static int32_t nearest(float x) { return static_cast<int32_t>(x + 32768.5f) - 32768; }
  int32_t inside(int32_t x) const { return std::clamp(x, 0, width_); }
  int32_t sum(const RowSums& sums, float y, int32_t left, int32_t right) const {
    return y >= 0 && y < height_ ? sums.between(y, inside(left), inside(right)) : 0;
  }

  const uint8_t* mask_;
  int32_t height_, width_;
  UsualSize usual_;
  std::vector<uint8_t> layers_;  // (H, W) the silhouettes over each pixel
  RowSums marked_, free_;        // of the mask, and of what no silhouette covers
};

std::priority_queue<Place> first_offers(const Canvas& canvas, int32_t height, int32_t width) {
  std::priority_queue<Place> offers;
  for (Place p{0, 0, 1}; p.foot < std::min(height + 0.5f * canvas.tall(p), 2.f * height);
       p.foot += std::max(0.12f * canvas.tall(p), 1.f)) {
    const uint8_t *low = canvas.marked_line(p, 0.3f), *high = canvas.marked_line(p, 0.7f);
    const float step = std::max(0.25f * canvas.wide(p), 1.f);
    for (p.x = 0; (low || high) && p.x < width; p.x += step) {
      const int32_t x = static_cast<int32_t>(p.x);
      if (!(low && low[x]) && !(high && high[x])) continue;
      if (const Place offer = canvas.weighed(p); offer.worth > kNearly) offers.push(offer);
    }
  }
  return offers;
}

}  // namespace

std::vector<Found> cover(const uint8_t* mask, int32_t height, int32_t width, UsualSize usual) {
  Canvas canvas(mask, height, width, usual);
  const auto settle = [&](Place& place) {
    place = canvas.climbed(place);
    const bool kept = place.worth > 0 && place.own > kLeastOwn;
    if (kept) canvas.lay(place, 1);
    return kept;
  };
  std::vector<Place> chosen;
  for (auto offers = first_offers(canvas, height, width); !offers.empty();) {
    Place offer = canvas.weighed(offers.top());  // an offer only loses worth, so one that still leads is the best
    offers.pop();
    if (offer.worth < kNearly || offer.own <= kLeastOwn) continue;
    if (!offers.empty() && offer < offers.top()) offers.push(offer);
    else if (settle(offer)) chosen.push_back(offer);
  }
  std::vector<Found> found;
  for (Place& p : chosen) {
    canvas.lay(p, -1);
    if (!settle(p)) continue;
    const float half = 0.5f * canvas.wide(p), score = std::min(kLeastScore + kScorePerWorth * p.worth, kMostScore);
    found.push_back({p.x - half, p.foot - canvas.tall(p), p.x + half, p.foot, score});
  }
  return found;
}

}  // namespace osmo
