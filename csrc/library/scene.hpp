// What the tracker needs of a scene. osmo_fast/scene/model.py is its counterpart, and a test holds the two equal.
#pragma once

#include <memory>

#include "arrays.hpp"

namespace osmo::library {

struct Size {
  int32_t width = 0, height = 0;
  bool operator==(const Size& other) const { return width == other.width && height == other.height; }
};

// Summed-area tables of what hides and of what is ignored.
struct Maps {
  int64_t layers = 0, rows = 0, columns = 0;
  double scale = 0;  // cells a pixel
  std::vector<int32_t> tables;
};

void check_size(Size size);

struct Scene {
  Scene(std::string file, const std::string& name);
  static std::shared_ptr<const Scene> load(const char* path);
  // For the same view in pictures of this size.
  Maps maps(Size picture) const;

  std::string file;
  Size size;
  bool whole_picture;
  std::vector<uint8_t> obstacles, ignore;  // (H, W); the second may be empty
  std::vector<float> whitening;            // or empty
};

}  // namespace osmo::library
