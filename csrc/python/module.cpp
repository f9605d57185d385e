// osmo_fast._core: the Python face of csrc.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "../files/arrays.hpp"
#include "arrays.hpp"
#include "osmo/cuda.hpp"
#include "osmo/lap.hpp"

namespace {

py::tuple assign(const py::object& given, double max_cost) {
  const py::array_t<double, py::array::c_style | py::array::forcecast> cost(given);
  const bool empty = cost.size() == 0;
  if (cost.ndim() != 2 && !empty)
    throw py::value_error("cost has shape " + std::string(py::str(cost.attr("shape"))) + "; pass a 2-D matrix");
  const py::ssize_t rows = empty ? 0 : cost.shape(0), columns = empty ? 0 : cost.shape(1);
  if (std::max(rows, columns) > std::numeric_limits<int32_t>::max())
    throw py::value_error("cost has 2**31 or more rows or columns; split the problem");
  std::vector<int32_t> column_of(rows);
  {
    py::gil_scoped_release release;
    osmo::lap_dense(static_cast<int32_t>(rows), static_cast<int32_t>(columns), cost.data(), max_cost, column_of.data());
  }
  const py::ssize_t pairs = rows - std::count(column_of.begin(), column_of.end(), osmo::kUnassigned);
  py::array_t<int64_t> row_indices(pairs), column_indices(pairs);
  int64_t *row_out = row_indices.mutable_data(), *column_out = column_indices.mutable_data();
  for (py::ssize_t row = 0; row < rows; ++row) {
    if (column_of[row] == osmo::kUnassigned) continue;
    *row_out++ = row;
    *column_out++ = column_of[row];
  }
  return py::make_tuple(row_indices, column_indices);
}

py::array_t<int32_t> assign_batch(const py::object& given, double max_cost, int32_t gpu) {
  const In<double> costs(given);
  require_shape(costs, "costs", {kAny, kAny, kAny});
  const py::ssize_t problems = costs.shape(0), rows = costs.shape(1), columns = costs.shape(2);
  py::array_t<int32_t> column_of({problems, rows});
  int32_t* out = column_of.mutable_data();
  {
    py::gil_scoped_release release;
    if (gpu >= 0) osmo::cuda::lap_batch(gpu, problems, rows, columns, costs.data(), max_cost, out);
    for (py::ssize_t k = 0; gpu < 0 && k < problems; ++k)
      osmo::lap_dense(rows, columns, costs.data() + k * rows * columns, max_cost, out + k * rows);
  }
  return column_of;
}

py::bytes pack(const std::vector<std::tuple<std::string, std::string, std::vector<uint64_t>, std::string>>& given) {
  osmo::Arrays arrays;
  for (const auto& [key, type, shape, bytes] : given) arrays.all.push_back({key, type, shape, bytes});
  return arrays.pack();
}

py::list unpack(const std::string& data, const std::string& name) {
  py::list found;
  const osmo::Arrays arrays = osmo::Arrays::unpack(data, name, osmo::kScene);
  for (const auto& [key, type, shape, bytes] : arrays.all) found.append(py::make_tuple(key, type, shape, py::bytes(bytes)));
  return found;
}

constexpr const char* kAssignDoc = R"(Pair rows with columns at the least total cost.

Args:
    cost: (R, C) numbers. An infinite cost forbids the pair; NaN is an error.
    max_cost: When finite, the sum of `max_cost - cost` over the pairs is maximised, so no pair costs this much.
        Otherwise as many pairs are made as can be.

Returns:
    The row indices, ascending, and the column index of each, as int64.
)";

}  // namespace

void bind_colour(py::module_& module);
void bind_maps(py::module_& module);
void bind_motion(py::module_& module);

PYBIND11_MODULE(_core, module) {
  bind_colour(module);
  bind_maps(module);
  bind_motion(module);
  module.def("assign", &assign, py::arg("cost"), py::arg("max_cost") = std::numeric_limits<double>::infinity(),
             kAssignDoc);
  module.def("assign_batch", &assign_batch);
  module.def("cuda_problem", &osmo::cuda::problem);
  module.def("pack", &pack).def("unpack", &unpack).attr("MAGIC") = py::bytes(osmo::kMagic, sizeof osmo::kMagic);
  module.attr("LAP_SPARSE_ADDRESS") = reinterpret_cast<uintptr_t>(&osmo::lap_sparse);
  module.attr("LAP_SPARSE_BYTES_PER_COLUMN") = osmo::kSparseBytesPerColumn;
}
