// The binding of osmo/maps.hpp.
#include "osmo/maps.hpp"

#include <cmath>

#include "arrays.hpp"

namespace {

using Out = py::array_t<float, py::array::c_style>;

constexpr py::ssize_t kEventFloats = sizeof(osmo::Event) / sizeof(float);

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
