#include "scene.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <system_error>

#include "errors.hpp"
#include "osmo/colour.hpp"
#include "state.hpp"

namespace osmo::library {
namespace {

// Each new pixel takes the value at its centre.
std::vector<uint8_t> resized(const std::vector<uint8_t>& mask, Size from, Size to) {
  std::vector<uint8_t> result(mask.empty() ? 0 : int64_t{to.width} * to.height);
  for (int64_t y = 0; y < to.height && !mask.empty(); ++y)
    for (int64_t x = 0, row = (2 * y + 1) * from.height / (2 * to.height); x < to.width; ++x)
      result[y * to.width + x] = mask[row * from.width + (2 * x + 1) * from.width / (2 * to.width)] != 0;
  return result;
}

bool any(const std::vector<uint8_t>& mask) { return std::count(mask.begin(), mask.end(), 1); }

}  // namespace

void check_size(Size size) {
  require(size.width > 0 && size.height > 0 && std::max(size.width, size.height) <= state::kLongestSidePx &&
              int64_t{size.width} * size.height <= state::kMostPixels,
          "the picture is ", size.width, "x", size.height, "; pass 1 to ", state::kLongestSidePx, " pixels a side, and up to ",
          state::kMostPixels, " in all");
}

Scene::Scene(std::string data, const std::string& name) : file(std::move(data)) {
  const Arrays arrays = Arrays::unpack(file, name, "a scene; `osmo learn` makes one");
  const auto& shape = arrays.get("obstacles", "b1", {-1, -1}).shape;
  check_size(size = {static_cast<int32_t>(shape[1]), static_cast<int32_t>(shape[0])});
  obstacles = arrays.values<uint8_t>("obstacles", "b1", {-1, -1});
  whole_picture = arrays.values<uint8_t>("whole_picture", "b1", {1})[0];
  if (arrays.has("ignore")) ignore = arrays.values<uint8_t>("ignore", "b1", {size.height, size.width});
  if (arrays.has(state::kWhitening)) whitening = arrays.values<float>(state::kWhitening, "f4", {kLookWidth, kLookWidth});
}

std::shared_ptr<const Scene> Scene::load(const char* path) {
  std::ifstream stream(path, std::ios::binary);
  std::string data(sizeof state::kMagic, 0);
  stream.read(data.data(), data.size());
  require<BadFile>(stream || stream.eof(), path, ": ", std::generic_category().message(errno));
  if (std::equal(data.begin(), data.end(), state::kMagic))  // a video given by mistake is refused unread
    data.append(std::istreambuf_iterator<char>(stream), {});
  return std::make_shared<const Scene>(std::move(data), path);
}

Maps Scene::maps(Size picture) const {
  require(std::abs(1.0 * size.width * picture.height / size.height / picture.width - 1) <= state::kSameShape,
          "the scene is of ", size.width, "x", size.height, " pictures, and these are ", picture.width, "x", picture.height,
          ", another shape; learn a scene from this camera");
  const double scale = std::min(1.0, 1.0 * state::kMapCells / std::max(picture.width, picture.height));
  const auto cells = [&](int32_t side) { return std::max<int32_t>(1, std::nearbyint(side * scale)); };
  const Size small{cells(picture.width), cells(picture.height)};
  const auto ignored = resized(ignore, size, picture);
  std::vector<std::vector<uint8_t>> layers{resized(resized(obstacles, size, picture), picture, small)};
  if (any(ignored)) layers.push_back(resized(ignored, picture, small));
  for (size_t k = 0; k < layers[0].size(); ++k) layers[0][k] |= layers.back()[k];
  if (!any(layers[0])) return {};

  Maps maps{static_cast<int64_t>(layers.size()), small.height + 1, small.width + 1, scale, {}};
  maps.tables.resize(maps.layers * maps.rows * maps.columns);
  for (int64_t layer = 0; layer < maps.layers; ++layer) {
    for (int64_t y = 0; y < small.height; ++y) {
      int32_t* row = &maps.tables[(layer * maps.rows + y + 1) * maps.columns + 1];
      for (int64_t x = 0, sum = 0; x < small.width; ++x)
        row[x] = row[x - maps.columns] + (sum += layers[layer][y * small.width + x]);
    }
  }
  return maps;
}

}  // namespace osmo::library
