// Each job gathers its pixels into a plain array first, so that the arithmetic on them vectorises.
// All helpers are static: a shared copy could be one with instructions that this CPU lacks.
#include "samples.hpp"

#include <math.h>
#include <string.h>

namespace osmo {
namespace {

constexpr int32_t kSamples = kAcross * kDown, kStripeSamples = kSamples / kStripes;
constexpr int32_t kGreys = 8, kHues = 8;  // then each hue has two saturations and three values
constexpr int32_t kDarkness = 40;         // added to the value under the saturation: dark pixels' colours are noise
constexpr int32_t kAlike = 12, kRamp = 32;  // a pixel is background within kAlike levels, and foreground kRamp beyond
constexpr int32_t kLeastStep = 3, kFirstStep = 64, kSettled = 15;  // how far a cell may move, by the times it was seen
static_assert(kGreys + kHues * 6 == kColourBins);

inline int32_t lesser(int32_t a, int32_t b) { return a < b ? a : b; }
inline int32_t greater(int32_t a, int32_t b) { return a > b ? a : b; }
inline int32_t channel(uint32_t pixel, int32_t index) { return (pixel >> 8 * index) & 255; }

inline uint32_t packed(const uint8_t* pixel, int64_t channel_stride) {
  return pixel[0] | pixel[channel_stride] << 8 | pixel[2 * channel_stride] << 16;
}

inline uint32_t packed(const uint8_t* pixel) {
  uint16_t low;
  memcpy(&low, pixel, 2);
  return (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? low : __builtin_bswap16(low)) | pixel[2] << 16;
}

inline int32_t difference(uint32_t a, uint32_t b) {
  const auto apart = [=](int32_t c) { return __builtin_abs(channel(a, c) - channel(b, c)); };
  return greater(apart(0), greater(apart(1), apart(2)));
}

inline int32_t bin_of(uint32_t pixel) {
  const int32_t blue = channel(pixel, 0), green = channel(pixel, 1), red = channel(pixel, 2);
  const int32_t value = greater(blue, greater(green, red)), chroma = value - lesser(blue, lesser(green, red));
  const int32_t sixths = value == red     ? 6 * chroma + green - blue
                         : value == green ? 2 * chroma + blue - red
                                          : 4 * chroma + red - green;
  const int32_t hue = static_cast<int32_t>((kHues * sixths + 3 * chroma + 0.5f) / (6 * greater(chroma, 1))) % kHues;
  const int32_t grey = static_cast<int32_t>(sqrtf(0.25f * value));
  const int32_t vivid = 13 * chroma >= 4 * (value + kDarkness);
  return 13 * chroma < value + kDarkness ? grey : kGreys + (2 * hue + vivid) * 3 + (grey >= 4) + (grey >= 6);
}

void whiten(const float* __restrict plain, const float* __restrict whitening, float* __restrict descriptor) {
  constexpr int32_t kBlock = 56;  // this many sums stay in registers
  int32_t used[kDescriptorWidth], count = 0;
  for (int32_t bin = 0; bin < kDescriptorWidth; ++bin) used[count] = bin, count += plain[bin] > 0;
  for (int32_t first = 0; first < kDescriptorWidth; first += kBlock) {
    using Lanes = float __attribute__((vector_size(32), aligned(4)));
    Lanes sums[kBlock / 8] = {};
    for (int32_t k = 0; k < count; ++k) {
      const Lanes* row = reinterpret_cast<const Lanes*>(whitening + used[k] * kDescriptorWidth + first);
      for (int32_t j = 0; j < kBlock / 8; ++j) sums[j] += plain[used[k]] * row[j];
    }
    memcpy(descriptor + first, sums, sizeof sums);
  }
}

Shares describe(const Picture& picture, const Background& background, const int32_t* columns, const int32_t* rows,
                const float* whitening, float* descriptor) {
  uint32_t pixels[kSamples], cells[kSamples];
  int32_t centrality[kSamples], weights[kSamples], across[kAcross], column[kAcross];
  int64_t offset[kAcross];
  for (int32_t i = 0; i < kAcross; ++i) {
    across[i] = columns[i] < 0 ? 0 : (i + 2) * (kAcross + 1 - i);
    column[i] = greater(columns[i], 0);
    offset[i] = column[i] * background.step * picture.pixel_stride;
  }
  for (int32_t j = 0; j < kDown; ++j) {
    const int64_t row = greater(rows[j], 0);
    const uint8_t* line = picture.data + row * background.step * picture.row_stride;
    const uint32_t* cell_line = background.cells.data() + row * background.columns;
    if (picture.channel_stride == 1) {  // the usual layout, which takes two loads for three
      for (int32_t i = 0; i < kAcross; ++i) pixels[j * kAcross + i] = packed(line + offset[i]);
    } else {
      for (int32_t i = 0; i < kAcross; ++i) pixels[j * kAcross + i] = packed(line + offset[i], picture.channel_stride);
    }
    for (int32_t i = 0; i < kAcross; ++i) cells[j * kAcross + i] = cell_line[column[i]];
    for (int32_t i = 0; i < kAcross; ++i) centrality[j * kAcross + i] = rows[j] < 0 ? 0 : across[i];
  }
  int32_t all = 0, known = 0, differing = 0, total = 0;
  for (int32_t k = 0; k < kSamples; ++k) {
    const int32_t is_known = cells[k] >> 24 != 0;
    const int32_t differs = lesser(greater(difference(pixels[k], cells[k]) - kAlike, 0), kRamp);
    weights[k] = centrality[k] * (1 + (is_known ? differs : kRamp / 2));
    all += centrality[k], known += is_known * centrality[k], differing += is_known * centrality[k] * differs;
    total += weights[k];
  }
  if (descriptor && total) {
    int32_t bins[kSamples], counts[kDescriptorWidth] = {};
    for (int32_t k = 0; k < kSamples; ++k) bins[k] = bin_of(pixels[k]);
    for (int32_t k = 0; k < kStripeSamples; ++k)  // stripes by turns: neighbours would wait for the same bin
      for (int32_t stripe = 0; stripe < kStripes; ++stripe)
        counts[stripe * kColourBins + bins[stripe * kStripeSamples + k]] += weights[stripe * kStripeSamples + k];
    float plain[kDescriptorWidth];
    const float per_total = 1.f / total;
    for (int32_t bin = 0; bin < kDescriptorWidth; ++bin) plain[bin] = sqrtf(counts[bin] * per_total);
    if (whitening) whiten(plain, whitening, descriptor);
    else memcpy(descriptor, plain, sizeof plain);
  }
  return {static_cast<float>(differing) / greater(kRamp * known, 1), static_cast<float>(known) / greater(all, 1)};
}

// A running median: a cell moves by a few levels at most, so that passers-by leave no trace.
float learn_row(const Picture& picture, Background& background, int32_t row, const uint8_t* taken) {
  const int32_t columns = background.columns;
  const uint8_t* line = picture.data + int64_t{row} * background.step * picture.row_stride;
  uint32_t pixels[kMostColumns];
  uint32_t* __restrict cells = background.cells.data() + int64_t{row} * columns;
  const int64_t stride = background.step * picture.pixel_stride, channel_stride = picture.channel_stride;
  for (int32_t x = 0; x < columns; ++x) pixels[x] = packed(line + x * stride, channel_stride);
  int32_t free = 0, far = 0;
  for (int32_t x = 0; x < columns; ++x) {
    const uint32_t cell = cells[x];
    const int32_t seen = channel(cell, 3), most = seen ? greater(kFirstStep >> seen / 3, kLeastStep) : 255;
    uint32_t moved = lesser(seen + 1, kSettled) << 24;
    for (int32_t c = 0; c < 3; ++c)
      moved |= lesser(greater(channel(pixels[x], c), channel(cell, c) - most), channel(cell, c) + most) << 8 * c;
    const int32_t judged = (seen > 0) & !taken[x];
    free += judged, far += judged & (difference(pixels[x], cell) > kAlike + kRamp / 4);
    cells[x] = taken[x] ? cell : moved;
  }
  return static_cast<float>(far) / greater(free, 1);
}

}  // namespace

extern const Samples OSMO_SAMPLES{describe, learn_row};

}  // namespace osmo
