// The inner loops are plain, and written for the compiler to vectorise.
#include "bands.hpp"

namespace osmo {
namespace {

void add_scaled(Span span, float scale, const float* __restrict values, float* __restrict sums) {
  for (int32_t column = span.first; column < span.end; ++column) sums[column] += scale * values[column];
}

// A Gaussian is the product of one along each axis, so a pixel costs a multiplication and an addition.
void energy(int64_t count, const Event* events, Span band, int32_t width, float* across, float* energy) {
  for (const Event* event = events; event < events + count; ++event) {
    const Span rows = reach(event->y, event->sigma_y, band), columns = reach(event->x, event->sigma_x, {0, width});
    if (rows.first >= rows.end) continue;
    const float x = event->x, sigma_x = event->sigma_x;
    for (int32_t column = columns.first; column < columns.end; ++column) across[column] = gaussian(column, x, sigma_x);
    for (int32_t row = rows.first; row < rows.end; ++row)
      add_scaled(row_span(*event, row, columns), event->weight * gaussian(row, event->y, event->sigma_y), across,
                 energy + int64_t{row} * width);
  }
}

void edge_row(int64_t length, int64_t row_bytes, uint8_t tolerance, const uint8_t* __restrict frame,
              const uint8_t* __restrict background, const uint8_t* __restrict known, float* __restrict covered,
              float* __restrict hidden, float* __restrict edge_x, float* __restrict edge_y) {
  for (int64_t k = 0; k < length; ++k) {
    const float is_hidden = static_cast<uint8_t>(known[k] & looks_like(frame + 3 * k, background + 3 * k, tolerance));
    covered[k] += known[k];
    hidden[k] += is_hidden;
    edge_x[k] += is_hidden * gradient(frame + 3 * k, 3);
    edge_y[k] += is_hidden * gradient(frame + 3 * k, row_bytes);
  }
}

void edges(const EdgeJob& job, Span band) {
  const int64_t plane = int64_t{job.height} * job.width;
  for (const Rect* core = job.cores; core < job.cores + job.count; ++core) {
    const int32_t left = clamped(core->left, 1, job.width - 1), right = clamped(core->right, 1, job.width - 1);
    const int32_t bottom = clamped(core->bottom, band.first, band.end);
    for (int32_t row = clamped(core->top, band.first, band.end); row < bottom; ++row) {
      const int64_t at = int64_t{row} * job.width + left;
      float* sums = job.sums + at;
      edge_row(right - left, 3 * int64_t{job.width}, job.tolerance, job.frame + 3 * at, job.background + 3 * at,
               job.known + at, sums + kCovered * plane, sums + kHidden * plane, sums + kEdgeX * plane,
               sums + kEdgeY * plane);
    }
  }
}

}  // namespace

const Bands OSMO_BANDS = {energy, edges};

}  // namespace osmo
