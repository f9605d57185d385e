#include <algorithm>
#include <cstring>
#include <vector>

#include "../maps/pixel.hpp"
#include "device.cuh"

namespace osmo::cuda {
namespace {

constexpr int32_t kWarp = 32, kWarps = 4;
constexpr unsigned kAllLanes = ~0u;
constexpr int32_t kCoresAtOnce = 4096, kBlocksPerCore = 16, kEdgeRows = 8;

// A warp has a tile of 32 by 32 pixels, and a thread sums one column of it. For each event that reaches the tile,
// a thread also works out one row's weight and span, which the others read from it.
__global__ void energy_kernel(int64_t count, const Event* events, int32_t height, int32_t width, float* energy) {
  const int32_t lane = threadIdx.x, left = blockIdx.x * kWarp, top = (blockIdx.y * kWarps + threadIdx.y) * kWarp;
  if (top >= height) return;
  const Span rows{top, min(top + kWarp, height)}, columns{left, min(left + kWarp, width)};
  float sums[kWarp] = {};
  for (int64_t first = 0; first < count; first += kWarp) {
    bool reaches = false;
    if (first + lane < count) {
      const Event& event = events[first + lane];
      const Span down = reach(event.y, event.sigma_y, rows), across = reach(event.x, event.sigma_x, columns);
      reaches = down.first < down.end && across.first < across.end;
    }
    for (unsigned waiting = __ballot_sync(kAllLanes, reaches); waiting; waiting &= waiting - 1) {
      const Event event = events[first + __ffs(waiting) - 1];
      const Span down = reach(event.y, event.sigma_y, rows);
      const bool in_reach = top + lane >= down.first && top + lane < down.end;
      const Span span = in_reach ? row_span(event, top + lane, reach(event.x, event.sigma_x, columns)) : Span{0, 0};
      const float weight = event.weight * gaussian(top + lane, event.y, event.sigma_y);
      const float value = gaussian(left + lane, event.x, event.sigma_x);
#pragma unroll
      for (int32_t row = 0; row < kWarp; ++row) {
        const int32_t from = __shfl_sync(kAllLanes, span.first, row), end = __shfl_sync(kAllLanes, span.end, row);
        const float row_weight = __shfl_sync(kAllLanes, weight, row);
        if (left + lane >= from && left + lane < end) sums[row] += row_weight * value;
      }
    }
  }
#pragma unroll
  for (int32_t row = 0; row < kWarp; ++row)
    if (top + row < height && left + lane < width) energy[int64_t{top + row} * width + left + lane] += sums[row];
}

// The blocks of one x share a core, and a thread takes a pixel at a time. All that is added is a multiple of a
// quarter, so the order of the additions changes nothing.
__global__ void edges_kernel(const Rect* cores, int32_t height, int32_t width, const uint8_t* frame,
                             const uint8_t* background, const uint8_t* known, uint8_t tolerance, float* sums) {
  const Rect core = cores[blockIdx.x];
  const int32_t left = clamped(core.left, 1, width - 1), right = clamped(core.right, 1, width - 1);
  const int32_t top = clamped(core.top, 1, height - 1), bottom = clamped(core.bottom, 1, height - 1);
  const int64_t plane = int64_t{height} * width;
  for (int32_t row = top + blockIdx.y * blockDim.y + threadIdx.y; row < bottom; row += gridDim.y * blockDim.y) {
    for (int32_t column = left + threadIdx.x; column < right; column += blockDim.x) {
      const int64_t at = int64_t{row} * width + column;
      if (!known[at]) continue;
      atomicAdd(sums + kCovered * plane + at, 1.f);
      if (!looks_like(frame + 3 * at, background + 3 * at, tolerance)) continue;
      atomicAdd(sums + kHidden * plane + at, 1.f);
      atomicAdd(sums + kEdgeX * plane + at, gradient(frame + 3 * at, 3));
      atomicAdd(sums + kEdgeY * plane + at, gradient(frame + 3 * at, 3 * int64_t{width}));
    }
  }
}

// One frame on its way. There are two, so that the host fills one while the GPU reads the other.
struct Lane {
  explicit Lane(size_t pixels)
      : staged(pinned<uint8_t>(3 * pixels)), frame(on_device<uint8_t>(3 * pixels)), cores(on_device<Rect>(kCoresAtOnce)) {
    check(cudaStreamCreate(&stream));
  }
  ~Lane() { cudaStreamSynchronize(stream), cudaStreamDestroy(stream); }

  Memory<uint8_t> staged, frame;
  Memory<Rect> cores;
  cudaStream_t stream;
};

}  // namespace

void add_energy(int32_t device, int64_t count, const Event* events, int32_t height, int32_t width, float* energy) {
  const OnDevice current(device);
  check_events(count, events);
  const size_t pixels = size_t(height) * width;
  if (!count || !pixels) return;
  const auto listed = on_device(count, events);
  const auto sums = on_device<float>(pixels, energy);
  const dim3 blocks((width + kWarp - 1) / kWarp, (height + kWarp * kWarps - 1) / (kWarp * kWarps));
  energy_kernel<<<blocks, dim3(kWarp, kWarps)>>>(count, listed.get(), height, width, sums.get());
  check(cudaGetLastError());
  check(cudaMemcpy(energy, sums.get(), pixels * sizeof(float), cudaMemcpyDeviceToHost));
}

// The lanes' streams wait for the default stream, and it for them, so copies on it need no other ordering.
struct EdgeSums::Parts {
  Parts(int32_t device, size_t pixels)
      : device(device), pixels(pixels), background(on_device<uint8_t>(3 * pixels)), known(on_device<uint8_t>(pixels)),
        sums(on_device<float>(kEdgePlanes * pixels)), lanes{Lane(pixels), Lane(pixels)} {
    check(cudaMemset(known.get(), 0, pixels));
    clear();
  }
  void clear() { check(cudaMemset(sums.get(), 0, kEdgePlanes * pixels * sizeof(float))); }

  int32_t device, turn = 0;
  size_t pixels;
  Memory<uint8_t> background, known;
  Memory<float> sums;
  Lane lanes[2];
};

EdgeSums::EdgeSums(int32_t device, int32_t height, int32_t width) : height(height), width(width) {
  const OnDevice current(device);
  if (height < 1 || width < 1) throw std::invalid_argument("the picture has no pixels");
  parts_ = std::make_unique<Parts>(device, size_t(height) * width);
}

EdgeSums::~EdgeSums() = default;

void EdgeSums::set_background(const uint8_t* background, const uint8_t* known) {
  const OnDevice current(parts_->device);
  check(cudaMemcpy(parts_->background.get(), background, 3 * parts_->pixels, cudaMemcpyHostToDevice));
  check(cudaMemcpy(parts_->known.get(), known, parts_->pixels, cudaMemcpyHostToDevice));
}

void EdgeSums::add(int64_t count, const Rect* cores, const uint8_t* frame, int32_t tolerance) {
  if (!count || height < 3 || width < 3) return;
  const OnDevice current(parts_->device);
  Lane& lane = parts_->lanes[parts_->turn ^= 1];
  check(cudaStreamSynchronize(lane.stream));
  std::memcpy(lane.staged.get(), frame, 3 * parts_->pixels);
  for (int64_t first = 0; first < count; first += kCoresAtOnce) {
    const unsigned some = std::min<int64_t>(count - first, kCoresAtOnce);
    // From pageable memory, this returns once `cores` has been read. It comes first, since it may wait for the stream.
    check(cudaMemcpyAsync(lane.cores.get(), cores + first, some * sizeof(Rect), cudaMemcpyHostToDevice, lane.stream));
    if (!first)
      check(cudaMemcpyAsync(lane.frame.get(), lane.staged.get(), 3 * parts_->pixels, cudaMemcpyHostToDevice, lane.stream));
    edges_kernel<<<dim3(some, kBlocksPerCore), dim3(kWarp, kEdgeRows), 0, lane.stream>>>(
        lane.cores.get(), height, width, lane.frame.get(), parts_->background.get(), parts_->known.get(),
        std::clamp(tolerance, 0, 255), parts_->sums.get());
    check(cudaGetLastError());
  }
}

void EdgeSums::move_into(float* sums) {
  const OnDevice current(parts_->device);
  std::vector<float> found(kEdgePlanes * parts_->pixels);
  check(cudaMemcpy(found.data(), parts_->sums.get(), found.size() * sizeof(float), cudaMemcpyDeviceToHost));
  parts_->clear();
  std::transform(found.begin(), found.end(), sums, sums, std::plus<float>());
}

}  // namespace osmo::cuda
