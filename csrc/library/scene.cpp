#include "scene.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <system_error>

#include "../files/errors.hpp"
#include "osmo/colour.hpp"
#include "state.hpp"

namespace osmo::library {

void check_size(Size size) {
  require(size.width > 0 && size.height > 0 && std::max(size.width, size.height) <= state::kLongestSidePx &&
              int64_t{size.width} * size.height <= state::kMostPixels,
          "the picture is ", size.width, "x", size.height, "; pass 1 to ", state::kLongestSidePx, " pixels a side, and up to ",
          state::kMostPixels, " in all");
}

Scene::Scene(std::string data, const std::string& name) : file(std::move(data)) {
  const Arrays arrays = Arrays::unpack(file, name, kScene);
  const auto& shape = arrays.get("obstacles", "b1", {-1, -1}).shape;
  check_size(size = {static_cast<int32_t>(shape[1]), static_cast<int32_t>(shape[0])});
  obstacles = arrays.values<uint8_t>("obstacles", "b1", {-1, -1});
  whole_picture = arrays.values<uint8_t>("whole_picture", "b1", {1})[0];
  if (arrays.has("ignore")) ignore = arrays.values<uint8_t>("ignore", "b1", {size.height, size.width});
  if (arrays.has(state::kWhitening)) whitening = arrays.values<float>(state::kWhitening, "f4", {kDescriptorWidth, kDescriptorWidth});
}

std::shared_ptr<const Scene> Scene::load(const char* path) {
  std::ifstream stream(path, std::ios::binary);
  std::string data(sizeof kMagic, 0);
  stream.read(data.data(), data.size());
  require<BadFile>(stream || stream.eof(), path, ": ", std::generic_category().message(errno));
  if (std::equal(data.begin(), data.end(), kMagic))  // a video given by mistake is refused unread
    data.append(std::istreambuf_iterator<char>(stream), {});
  return std::make_shared<const Scene>(std::move(data), path);
}

}  // namespace osmo::library
