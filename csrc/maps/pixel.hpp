// The arithmetic of one pixel, in a form that the host and a CUDA kernel can both compile.
// Everything is static: each object file gets a copy in its own instruction set.
#pragma once

#include <math.h>

#include "osmo/maps.hpp"

#ifdef __CUDACC__
#define OSMO_PIXEL static __host__ __device__ inline
#else
#define OSMO_PIXEL static inline
#endif

namespace osmo {

struct Span {
  int32_t first, end;
};

OSMO_PIXEL int32_t clamped(float value, int32_t low, int32_t high) {
  return value > low ? (value < high ? static_cast<int32_t>(value) : high) : low;
}

// The part of `span` that a Gaussian reaches along one axis.
OSMO_PIXEL Span reach(float centre, float sigma, Span span) {
  return {clamped(ceilf(centre - kReachSigmas * sigma), span.first, span.end),
          clamped(floorf(centre + kReachSigmas * sigma) + 1, span.first, span.end)};
}

// The part of a row's `span` that lies in the half-plane.
OSMO_PIXEL Span within(const HalfPlane& plane, int32_t row, Span span) {
  const float lead = plane.normal_y * (row - plane.y);
  if (plane.normal_x == 0) return lead >= 0 ? span : Span{0, 0};
  const float border = plane.x - lead / plane.normal_x;
  if (plane.normal_x > 0) return {clamped(ceilf(border), span.first, span.end), span.end};
  return {span.first, clamped(floorf(border) + 1, span.first, span.end)};
}

// The part of a row's `span` that an event's two half-planes leave.
OSMO_PIXEL Span row_span(const Event& event, int32_t row, Span span) {
  return within(event.second, row, within(event.first, row, span));
}

// Within kReachSigmas, to five digits. It is the eighth power of exp's series, which vectorises, as expf does not.
OSMO_PIXEL float gaussian(int32_t place, float centre, float sigma) {
  const float deviations = (place - centre) / sigma, t = -0.0625f * deviations * deviations;
  const float tail = 1 / 24.f + t * (1 / 120.f + t * (1 / 720.f + t * (1 / 5040.f)));
  const float root = 1 + t * (1 + t * (1 / 2.f + t * (1 / 6.f + t * tail)));
  const float square = root * root, fourth = square * square;
  return fourth * fourth;
}

// Four times the brightness of a three-channel pixel.
OSMO_PIXEL int16_t brightness(const uint8_t* pixel) { return pixel[0] + 2 * pixel[1] + pixel[2]; }

OSMO_PIXEL uint8_t is_near(uint8_t a, uint8_t b, uint8_t tolerance) {
  return static_cast<uint8_t>((a > b ? a : b) - (a > b ? b : a)) <= tolerance;
}

OSMO_PIXEL uint8_t looks_like(const uint8_t* pixel, const uint8_t* background, uint8_t tolerance) {
  return is_near(pixel[0], background[0], tolerance) & is_near(pixel[1], background[1], tolerance) &
         is_near(pixel[2], background[2], tolerance);
}

// The step in brightness from the pixel `stride` bytes before to the one as far after, in grey levels.
OSMO_PIXEL float gradient(const uint8_t* pixel, int64_t stride) {
  return 0.25f * static_cast<int16_t>(brightness(pixel + stride) - brightness(pixel - stride));
}

}  // namespace osmo
