// The binding of osmo/maps.hpp.
#include "osmo/maps.hpp"

#include <pybind11/numpy.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace py = pybind11;

namespace {

template <class T>
using In = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Out = py::array_t<float, py::array::c_style>;

constexpr py::ssize_t kAny = -1, kEventFloats = sizeof(osmo::Event) / sizeof(float);

void require_shape(const py::array& array, const char* name, std::initializer_list<py::ssize_t> shape) {
  const auto fits = [](py::ssize_t wanted, py::ssize_t size) { return wanted == kAny ? size < INT32_MAX : size == wanted; };
  if (std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim(), fits)) return;
  std::string wanted;
  for (const py::ssize_t size : shape) wanted += (wanted.empty() ? "" : ", ") + (size == kAny ? "any" : std::to_string(size));
  throw py::value_error(std::string(name) + " has shape " + std::string(py::str(array.attr("shape"))) + "; pass (" + wanted + ")");
}

void add_energy(const In<float>& events, Out energy) {
  require_shape(events, "events", {kAny, kEventFloats});
  require_shape(energy, "energy", {kAny, kAny});
  const auto* first = reinterpret_cast<const osmo::Event*>(events.data());
  if (!std::all_of(events.data(), events.data() + events.size(), [](float value) { return std::isfinite(value); }) ||
      !std::all_of(first, first + events.shape(0), [](const auto& event) { return event.sigma_x > 0 && event.sigma_y > 0; }))
    throw py::value_error("events must be finite, with positive sigmas");
  float* out = energy.mutable_data();
  py::gil_scoped_release release;
  osmo::add_energy(events.shape(0), first, energy.shape(0), energy.shape(1), out);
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

}  // namespace

void bind_maps(py::module_& module) {
  module.def("add_energy", &add_energy, py::arg("events"), py::arg("energy").noconvert(),
             "Add (E, 13) events, laid out as osmo::Event, to a float32 (H, W) map.");
  module.def("aggregate_edges", &aggregate_edges, py::arg("cores"), py::arg("frame"), py::arg("background"),
             py::arg("known"), py::arg("tolerance"), py::arg("sums").noconvert(),
             "Add one frame to float32 (4, H, W) sums: covered, hidden, edge x, edge y. See osmo/maps.hpp.");
}
