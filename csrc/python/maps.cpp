// The binding of osmo/maps.hpp.
#include "osmo/maps.hpp"

#include "arrays.hpp"
#include "osmo/cuda.hpp"

namespace {

using Out = py::array_t<float, py::array::c_style>;

constexpr py::ssize_t kEventFloats = sizeof(osmo::Event) / sizeof(float);

void add_energy(const In<float>& events, Out energy, int32_t gpu) {
  require_shape(events, "events", {kAny, kEventFloats});
  require_shape(energy, "energy", {kAny, kAny});
  const auto* first = reinterpret_cast<const osmo::Event*>(events.data());
  float* out = energy.mutable_data();
  py::gil_scoped_release release;
  if (gpu < 0) osmo::add_energy(events.shape(0), first, energy.shape(0), energy.shape(1), out);
  else osmo::cuda::add_energy(gpu, events.shape(0), first, energy.shape(0), energy.shape(1), out);
}

void aggregate_edges(const In<int32_t>& cores, const In<uint8_t>& frame, const In<uint8_t>& background,
                     const In<bool>& known, int32_t tolerance, Out sums) {
  require_shape(cores, "cores", {kAny, 4});
  require_shape(sums, "sums", {osmo::kEdgePlanes, kAny, kAny});
  const py::ssize_t height = sums.shape(1), width = sums.shape(2);
  require_shape(frame, "frame", {height, width, 3});
  require_shape(background, "background", {height, width, 3});
  require_shape(known, "known", {height, width});
  float* out = sums.mutable_data();
  py::gil_scoped_release release;
  osmo::aggregate_edges(cores.shape(0), reinterpret_cast<const osmo::Rect*>(cores.data()), height, width, frame.data(),
                        background.data(), reinterpret_cast<const uint8_t*>(known.data()), tolerance, out);
}

void set_background(osmo::cuda::EdgeSums& sums, const In<uint8_t>& background, const In<bool>& known) {
  require_shape(background, "background", {sums.height, sums.width, 3});
  require_shape(known, "known", {sums.height, sums.width});
  sums.set_background(background.data(), reinterpret_cast<const uint8_t*>(known.data()));
}

void add_frame(osmo::cuda::EdgeSums& sums, const In<int32_t>& cores, const In<uint8_t>& frame, int32_t tolerance) {
  require_shape(cores, "cores", {kAny, 4});
  require_shape(frame, "frame", {sums.height, sums.width, 3});
  py::gil_scoped_release release;
  sums.add(cores.shape(0), reinterpret_cast<const osmo::Rect*>(cores.data()), frame.data(), tolerance);
}

void move_into(osmo::cuda::EdgeSums& sums, Out total) {
  require_shape(total, "sums", {osmo::kEdgePlanes, sums.height, sums.width});
  sums.move_into(total.mutable_data());
}

}  // namespace

void bind_maps(py::module_& module) {
  py::class_<osmo::cuda::EdgeSums>(module, "GpuEdgeSums", "See osmo/cuda.hpp.")
      .def(py::init<int32_t, int32_t, int32_t>(), py::arg("gpu"), py::arg("height"), py::arg("width"))
      .def("set_background", &set_background)
      .def("add", &add_frame)
      .def("move_into", &move_into, py::arg("sums").noconvert());
  module.def("add_energy", &add_energy, py::arg("events"), py::arg("energy").noconvert(), py::arg("gpu") = -1,
             "Add (E, 13) events, laid out as osmo::Event, to a float32 (H, W) map.");
  module.def("aggregate_edges", &aggregate_edges, py::arg("cores"), py::arg("frame"), py::arg("background"),
             py::arg("known"), py::arg("tolerance"), py::arg("sums").noconvert(),
             "Add one frame to float32 (4, H, W) sums: covered, hidden, edge x, edge y. See osmo/maps.hpp.");
}
