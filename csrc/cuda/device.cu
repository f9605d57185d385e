#include "device.cuh"

namespace osmo::cuda {

std::string problem(int32_t device) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count)) return std::string("CUDA finds no GPU (") + cudaGetErrorString(status) + ")";
  return device >= 0 && device < count ? "" : "CUDA finds " + std::to_string(count) + " GPUs";
}

OnDevice::OnDevice(int32_t device) {
  if (const std::string why = problem(device); !why.empty()) throw std::invalid_argument(why);
  check(cudaGetDevice(&before_));
  check(cudaSetDevice(device));
}

}  // namespace osmo::cuda
