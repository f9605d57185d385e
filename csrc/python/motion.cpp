// The binding of osmo/motion.hpp.
#include "osmo/motion.hpp"

#include "arrays.hpp"

namespace {

py::array_t<uint8_t> subtract(osmo::Backdrop& backdrop, const In<uint8_t>& picture, float dt_s) {
  require_shape(picture, "picture", {backdrop.height, backdrop.width, 3});
  py::array_t<uint8_t> mask({backdrop.height, backdrop.width});
  uint8_t* out = mask.mutable_data();
  {
    py::gil_scoped_release release;
    backdrop.subtract(picture.data(), dt_s, out);
  }
  return mask;
}

py::array_t<uint8_t> draw(const osmo::Backdrop& backdrop) {
  py::array_t<uint8_t> picture({backdrop.height, backdrop.width, 3});
  backdrop.draw(picture.mutable_data());
  return picture;
}

void adopt(osmo::Backdrop& backdrop, const In<uint8_t>& picture) {
  require_shape(picture, "picture", {backdrop.height, backdrop.width, 3});
  backdrop.adopt(picture.data());
}

py::array_t<float> cover(const In<uint8_t>& mask, float height, float slope, float least, float aspect) {
  require_shape(mask, "mask", {kAny, kAny});
  std::vector<osmo::Found> found;
  {
    py::gil_scoped_release release;
    found = osmo::cover(mask.data(), mask.shape(0), mask.shape(1), {height, slope, least, aspect});
  }
  return py::array_t<float>({found.size(), sizeof(osmo::Found) / sizeof(float)}, reinterpret_cast<const float*>(found.data()));
}

}  // namespace

void bind_motion(py::module_& module) {
  py::class_<osmo::Backdrop>(module, "Backdrop", "See osmo/motion.hpp.")
      .def(py::init<int32_t, int32_t>(), py::arg("height"), py::arg("width"))
      .def("subtract", &subtract, py::arg("picture"), py::arg("dt_s"))
      .def("draw", &draw)
      .def("adopt", &adopt, py::arg("picture"));
  module.def("cover", &cover, py::arg("mask"), py::arg("height"), py::arg("slope"), py::arg("least"), py::arg("aspect"),
             "Return (N, 5) x1, y1, x2, y2, score. See osmo/motion.hpp.");
}
