// What the tracker needs of a scene.
#pragma once

#include <memory>

#include "../files/arrays.hpp"

namespace osmo::library {

struct Size {
  int32_t width = 0, height = 0;
  bool operator==(const Size& other) const { return width == other.width && height == other.height; }
};

void check_size(Size size);

struct Scene {
  Scene(std::string file, const std::string& name);
  static std::shared_ptr<const Scene> load(const char* path);

  std::string file;
  Size size;
  bool whole_picture;
  std::vector<uint8_t> obstacles, ignore;  // (H, W); the second may be empty
  std::vector<float> whitening;            // or empty
};

}  // namespace osmo::library
