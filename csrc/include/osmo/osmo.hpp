// C++17 over osmo.h: objects free themselves, and a failure is thrown as osmo::Error.
#pragma once

#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "osmo.h"

namespace osmo {

struct Error : std::runtime_error {
  Error(osmo_status status, const std::string& message) : std::runtime_error(message), status(status) {}
  osmo_status status;
};

// Call a function of osmo.h with all but its last argument.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  osmo_error error;
  if (const osmo_status status = function(arguments..., &error)) throw Error(status, error.message);
}

class Scene {
 public:
  explicit Scene(const std::string& path) {
    osmo_scene* scene;
    call(osmo_scene_load, path.c_str(), &scene);
    scene_.reset(scene, osmo_scene_free);
  }
  const osmo_scene* get() const { return scene_.get(); }

 private:
  std::shared_ptr<osmo_scene> scene_;
};

// It holds until its tracker's next call.
struct Tracks : osmo_output {
  const osmo_track* begin() const { return tracks; }
  const osmo_track* end() const { return tracks + count; }
};

class Tracker {
 public:
  explicit Tracker(double fps, const osmo_config& config = osmo_default_config(), const Scene* scene = nullptr)
      : Tracker(made(osmo_tracker_create, fps, &config, scene ? scene->get() : nullptr)) {}

  static Tracker restore(std::string_view saved) { return Tracker(made(osmo_tracker_restore, saved.data(), saved.size())); }

  Tracks update(const osmo_input& input) {
    Tracks tracks{};
    call(osmo_tracker_update, tracker_.get(), &input, &tracks);
    return tracks;
  }

  Tracks update(const double* boxes, int64_t count, int32_t columns = 5) {
    osmo_input input{};
    input.boxes = boxes, input.count = count, input.columns = columns;
    return update(input);
  }

  void reset() { call(osmo_tracker_reset, tracker_.get()); }

  std::string save() {
    const void* bytes;
    size_t size;
    call(osmo_tracker_save, tracker_.get(), &bytes, &size);
    return {static_cast<const char*>(bytes), size};
  }

 private:
  using Owned = std::unique_ptr<osmo_tracker, void (*)(osmo_tracker*)>;
  explicit Tracker(Owned tracker) : tracker_(std::move(tracker)) {}

  template <class Function, class... Arguments>
  static Owned made(Function function, Arguments... arguments) {
    osmo_tracker* tracker;
    call(function, arguments..., &tracker);
    return {tracker, osmo_tracker_free};
  }

  Owned tracker_;
};

// Each row's column, or -1.
inline std::vector<int32_t> assign(const double* cost, int32_t rows, int32_t columns,
                                   double max_cost = std::numeric_limits<double>::infinity()) {
  std::vector<int32_t> column_of(rows > 0 ? rows : 0);
  call(osmo_assign, cost, rows, columns, max_cost, column_of.data());
  return column_of;
}

}  // namespace osmo
