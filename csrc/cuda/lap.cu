#include <algorithm>
#include <cmath>

#include "../lap/team.hpp"
#include "device.cuh"

namespace osmo::cuda {
namespace {

constexpr int32_t kThreads = 128;

struct Block {
  int32_t rank;
  team::Nearest* shared;  // (kThreads)
  static constexpr int32_t size = kThreads;

  __device__ void sync() { __syncthreads(); }
  __device__ team::Nearest least(team::Nearest own) {
    shared[rank] = own;
    for (int32_t half = kThreads / 2; half; half /= 2) {
      sync();
      if (rank < half && shared[rank + half] < shared[rank]) shared[rank] = shared[rank + half];
    }
    sync();
    own = shared[0];
    sync();
    return own;
  }
};

// A block solves one problem, and a thread looks after every kThreads-th column.
__global__ void lap_kernel(int32_t rows, int32_t columns, const double* cost, double max_cost, team::Column* scratch,
                           int32_t* column_of, int32_t* failed) {
  __shared__ team::Nearest shared[kThreads];
  Block block{static_cast<int32_t>(threadIdx.x), shared};
  const int64_t problem = blockIdx.x;
  if (!team::solve(block, rows, columns, cost + problem * rows * columns, max_cost, scratch + problem * columns,
                   column_of + problem * rows))
    *failed = 1;
}

}  // namespace

void lap_batch(int32_t device, int32_t problems, int32_t rows, int32_t columns, const double* cost, double max_cost,
               int32_t* column_of) {
  const OnDevice current(device);
  if (std::isnan(max_cost)) throw std::invalid_argument("max_cost is NaN; pass a number or infinity");
  const size_t answers = size_t(problems) * rows;
  std::fill_n(column_of, answers, -1);
  if (!answers || !columns || max_cost == -INFINITY) return;
  int32_t failed = 0;
  const auto costs = on_device(answers * columns, cost);
  const auto scratch = on_device<team::Column>(size_t(problems) * columns);
  const auto found = on_device<int32_t>(answers), flag = on_device<int32_t>(1, &failed);
  lap_kernel<<<problems, kThreads>>>(rows, columns, costs.get(), max_cost, scratch.get(), found.get(), flag.get());
  check(cudaGetLastError());
  check(cudaMemcpy(&failed, flag.get(), sizeof failed, cudaMemcpyDeviceToHost));
  if (failed) throw std::invalid_argument("a cost is NaN; use infinity to forbid a pair");
  check(cudaMemcpy(column_of, found.get(), answers * sizeof(int32_t), cudaMemcpyDeviceToHost));
}

}  // namespace osmo::cuda
