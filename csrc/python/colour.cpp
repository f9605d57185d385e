// The binding of osmo/colour.hpp.
#include "osmo/colour.hpp"

#include <pybind11/stl.h>

#include <optional>

#include "arrays.hpp"

namespace {

osmo::Eye make_eye(double frame_s, double least_score, double sure_score, const std::optional<In<float>>& whitening) {
  if (whitening) require_shape(*whitening, "whitening", {osmo::kLookWidth, osmo::kLookWidth});
  return {frame_s, least_score, sure_score, whitening ? whitening->data() : nullptr};
}

py::tuple look(osmo::Eye& eye, const py::array_t<uint8_t, 0>& frame, const In<double>& boxes, double scale) {
  require_shape(frame, "frame", {kAny, kAny, kAny});
  require_shape(boxes, "boxes", {kAny, kAny});
  if (!frame.size() || boxes.shape(1) < 5) throw py::value_error("pass a frame with pixels, and boxes with scores");
  const osmo::Picture picture{frame.data(),     static_cast<int32_t>(frame.shape(0)),
                              static_cast<int32_t>(frame.shape(1)), frame.strides(0),
                              frame.strides(1), frame.shape(2) < 3 ? 0 : frame.strides(2),
                              scale};
  py::array_t<float> looks({boxes.shape(0), py::ssize_t{osmo::kLookWidth}}), foreground(boxes.shape(0));
  float *looks_out = looks.mutable_data(), *foreground_out = foreground.mutable_data();
  {
    py::gil_scoped_release release;
    eye.look(picture, boxes.shape(0), boxes.data(), boxes.shape(1), looks_out, foreground_out);
  }
  return py::make_tuple(looks, foreground);
}

py::tuple get_background(const osmo::Eye& eye) {
  const osmo::Background& b = eye.background;
  return py::make_tuple(b.step, py::array_t<uint32_t>({b.rows, b.columns}, b.cells.data()), b.next_row, b.unrest);
}

void set_background(osmo::Eye& eye, const std::tuple<int32_t, In<uint32_t>, double, double>& given) {
  const auto& [step, cells, next_row, unrest] = given;
  require_shape(cells, "cells", {kAny, kAny});
  eye.background = {step,     static_cast<int32_t>(cells.shape(0)), static_cast<int32_t>(cells.shape(1)),
                    {cells.data(), cells.data() + cells.size()},    next_row, unrest};
}

py::tuple get_thumbnail(const osmo::Eye& eye) {
  const osmo::Thumbnail t = eye.camera.thumbnail();
  return py::make_tuple(t.height, t.width, py::array_t<uint8_t>({t.rows, t.columns}, t.cells.data()));
}

void set_thumbnail(osmo::Eye& eye, const std::tuple<int32_t, int32_t, In<uint8_t>>& given) {
  const auto& [height, width, cells] = given;
  require_shape(cells, "cells", {kAny, kAny});
  if (!eye.camera.restore({height, width, static_cast<int32_t>(cells.shape(0)), static_cast<int32_t>(cells.shape(1)),
                           {cells.data(), cells.data() + cells.size()}}))
    throw py::value_error("the thumbnail's shape does not go with its picture's");
}

py::tuple get_camera_motion(const osmo::Eye& eye) {
  return py::make_tuple(eye.motion.x, eye.motion.y, eye.motion.zoom);
}

}  // namespace

void bind_colour(py::module_& module) {
  py::class_<osmo::Eye>(module, "Eye", "See osmo/colour.hpp.")
      .def(py::init(&make_eye), py::arg("frame_s"), py::arg("least_score"), py::arg("sure_score"), py::arg("whitening"))
      .def("look", &look, py::arg("frame").noconvert(), py::arg("boxes"), py::arg("scale"),
           "Return the looks and the foreground of (N, 5 or more) boxes in a uint8 (H, W, C) frame of any layout.")
      .def_property("background", &get_background, &set_background, "step, cells, next_row and unrest")
      .def_property("thumbnail", &get_thumbnail, &set_thumbnail, "the picture's height and width, and cells")
      .def_property_readonly("camera_motion", &get_camera_motion, "x, y and zoom, as of the latest `look`")
      .def_property_readonly("address", [](const osmo::Eye& eye) { return reinterpret_cast<intptr_t>(&eye); });
  module.attr("LOOK_WIDTH") = osmo::kLookWidth;
  module.attr("FOREGROUND_ADDRESS") = reinterpret_cast<uintptr_t>(&osmo::foreground_under);
  module.attr("CAMERA_ADDRESS") = reinterpret_cast<uintptr_t>(&osmo::camera_motion);
}
