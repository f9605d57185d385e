// NumPy arrays as the bindings take them.
#pragma once

#include <pybind11/numpy.h>

#include <algorithm>
#include <string>

namespace py = pybind11;

template <class T>
using In = py::array_t<T, py::array::c_style | py::array::forcecast>;

constexpr py::ssize_t kAny = -1;

inline void require_shape(const py::array& array, const char* name, std::initializer_list<py::ssize_t> shape) {
  const auto fits = [](py::ssize_t wanted, py::ssize_t size) { return wanted == kAny ? size < INT32_MAX : size == wanted; };
  if (std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim(), fits)) return;
  std::string wanted;
  for (const py::ssize_t size : shape) wanted += (wanted.empty() ? "" : ", ") + (size == kAny ? "any" : std::to_string(size));
  throw py::value_error(std::string(name) + " has shape " + std::string(py::str(array.attr("shape"))) + "; pass (" + wanted + ")");
}
