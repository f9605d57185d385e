// Checks and memory that the launchers share.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>

#include "osmo/cuda.hpp"

namespace osmo::cuda {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

// Makes a GPU the thread's current one for a while.
class OnDevice {
 public:
  explicit OnDevice(int32_t device);
  ~OnDevice() { cudaSetDevice(before_); }

 private:
  int before_ = 0;
};

template <class T>
using Memory = std::unique_ptr<T[], cudaError_t (*)(void*)>;

template <class T>
Memory<T> on_device(size_t count, const T* values = nullptr) {
  T* pointer;
  check(cudaMalloc(&pointer, count * sizeof(T)));
  Memory<T> memory(pointer, cudaFree);
  if (values) check(cudaMemcpy(pointer, values, count * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

template <class T>
Memory<T> pinned(size_t count) {
  T* pointer;
  check(cudaMallocHost(&pointer, count * sizeof(T)));
  return {pointer, cudaFreeHost};
}

}  // namespace osmo::cuda
