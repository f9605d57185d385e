// The memory that the compiled step works in. osmo_fast/online/layout.py arranges it.
#pragma once

#include "osmo/colour.hpp"
#include "osmo/osmo.h"
#include "scene.hpp"
#include "state.hpp"
#include "step.hpp"

namespace osmo::library {

class Tracker {
 public:
  Tracker(double fps, const osmo_config& config, std::shared_ptr<const Scene> scene);
  osmo_output update(const osmo_input& input);
  void reset();
  const std::string& save();
  static Tracker restore(const std::string& saved);

 private:
  struct alignas(state::kHeadAlignment) Line {
    char bytes[state::kHeadAlignment];
  };

  void check(const osmo_input& input) const;
  void show(const osmo_input& input);
  void use_picture(Size picture);
  void lay_out(int64_t slots, int64_t detections, int64_t descriptor_width, Size picture = {});
  const char* warning(int64_t status);
  template <class Visit>
  void for_each_saved(Visit visit);

  char* bytes() const { return reinterpret_cast<char*>(const_cast<Line*>(buffer_.data())); }
  state::Head& head() const { return *reinterpret_cast<state::Head*>(bytes()); }
  char* region(int64_t offset) const { return bytes() + sizeof(state::Head) + head().settings.capacity * offset; }
  state::Memory* memories() const { return reinterpret_cast<state::Memory*>(region(state::kMemoriesAt)); }
  float* descriptors() const { return reinterpret_cast<float*>(bytes() + head().settings.descriptors_at); }
  int64_t descriptors_in(int64_t slots) const { return 1 + (state::kGiven + 1) * slots; }

  double fps_;
  osmo_config config_;
  std::shared_ptr<const Scene> scene_;
  Compiled compiled_ = widest_step();
  Extractor extractor_;
  Size picture_;
  bool embedded_ = false;
  std::vector<Line> buffer_;
  std::vector<osmo_track> out_;
  std::vector<float> seen_, foreground_;
  std::string text_;
};

}  // namespace osmo::library
