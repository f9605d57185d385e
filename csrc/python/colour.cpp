// The binding of osmo/colour.hpp.
#include "osmo/colour.hpp"

#include <pybind11/stl.h>

#include <optional>

#include "arrays.hpp"

namespace {

osmo::Extractor make_extractor(double frame_s, double least_score, double sure_score, const std::optional<In<float>>& whitening) {
  if (whitening) require_shape(*whitening, "whitening", {osmo::kDescriptorWidth, osmo::kDescriptorWidth});
  return {frame_s, least_score, sure_score, whitening ? whitening->data() : nullptr};
}

py::tuple extract(osmo::Extractor& extractor, const py::array_t<uint8_t, 0>& frame, const In<double>& boxes, double scale) {
  require_shape(frame, "frame", {kAny, kAny, kAny});
  require_shape(boxes, "boxes", {kAny, kAny});
  if (!frame.size() || boxes.shape(1) < 5) throw py::value_error("pass a frame with pixels, and boxes with scores");
  const osmo::Picture picture{frame.data(),     static_cast<int32_t>(frame.shape(0)),
                              static_cast<int32_t>(frame.shape(1)), frame.strides(0),
                              frame.strides(1), frame.shape(2) < 3 ? 0 : frame.strides(2),
                              scale};
  py::array_t<float> descriptors({boxes.shape(0), py::ssize_t{osmo::kDescriptorWidth}}), foreground(boxes.shape(0));
  float *descriptors_out = descriptors.mutable_data(), *foreground_out = foreground.mutable_data();
  {
    py::gil_scoped_release release;
    extractor.extract(picture, boxes.shape(0), boxes.data(), boxes.shape(1), descriptors_out, foreground_out);
  }
  return py::make_tuple(descriptors, foreground);
}

py::tuple get_background(const osmo::Extractor& extractor) {
  const osmo::Background& b = extractor.background;
  return py::make_tuple(b.step, py::array_t<uint32_t>({b.rows, b.columns}, b.cells.data()), b.next_row, b.unrest);
}

void set_background(osmo::Extractor& extractor, const std::tuple<int32_t, In<uint32_t>, double, double>& given) {
  const auto& [step, cells, next_row, unrest] = given;
  require_shape(cells, "cells", {kAny, kAny});
  extractor.background = {step,     static_cast<int32_t>(cells.shape(0)), static_cast<int32_t>(cells.shape(1)),
                    {cells.data(), cells.data() + cells.size()},    next_row, unrest};
}

py::tuple get_thumbnail(const osmo::Extractor& extractor) {
  const osmo::Thumbnail t = extractor.camera.thumbnail();
  return py::make_tuple(t.height, t.width, py::array_t<uint8_t>({t.rows, t.columns}, t.cells.data()));
}

void set_thumbnail(osmo::Extractor& extractor, const std::tuple<int32_t, int32_t, In<uint8_t>>& given) {
  const auto& [height, width, cells] = given;
  require_shape(cells, "cells", {kAny, kAny});
  if (!extractor.camera.restore({height, width, static_cast<int32_t>(cells.shape(0)), static_cast<int32_t>(cells.shape(1)),
                           {cells.data(), cells.data() + cells.size()}}))
    throw py::value_error("the thumbnail's shape does not go with its picture's");
}

py::tuple get_camera_motion(const osmo::Extractor& extractor) {
  return py::make_tuple(extractor.motion.x, extractor.motion.y, extractor.motion.zoom);
}

}  // namespace

void bind_colour(py::module_& module) {
  py::class_<osmo::Extractor>(module, "Extractor", "See osmo/colour.hpp.")
      .def(py::init(&make_extractor), py::arg("frame_s"), py::arg("least_score"), py::arg("sure_score"), py::arg("whitening"))
      .def("extract", &extract, py::arg("frame").noconvert(), py::arg("boxes"), py::arg("scale"),
           "Return the descriptors and the foreground of (N, 5 or more) boxes in a uint8 (H, W, C) frame of any layout.")
      .def_property("background", &get_background, &set_background, "step, cells, next_row and unrest")
      .def_property("thumbnail", &get_thumbnail, &set_thumbnail, "the picture's height and width, and cells")
      .def_property_readonly("camera_motion", &get_camera_motion, "x, y and zoom, as of the latest `extract`")
      .def_property_readonly("address", [](const osmo::Extractor& extractor) { return reinterpret_cast<intptr_t>(&extractor); });
  module.attr("DESCRIPTOR_WIDTH") = osmo::kDescriptorWidth;
  module.attr("FOREGROUND_ADDRESS") = reinterpret_cast<uintptr_t>(&osmo::foreground_under);
  module.attr("CAMERA_ADDRESS") = reinterpret_cast<uintptr_t>(&osmo::camera_motion);
}
