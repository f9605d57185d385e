// The C interface: it checks pointers, and lets no exception out.
#include <cmath>
#include <cstdio>

#include "../files/errors.hpp"
#include "osmo/lap.hpp"
#include "osmo/maps.hpp"
#include "tracker.hpp"

using namespace osmo::library;
namespace state = osmo::state;

struct osmo_scene {
  std::shared_ptr<const Scene> scene;
};
struct osmo_tracker {
  Tracker tracker;
};

namespace {

osmo_status failed(osmo_status status, const char* message, osmo_error* error) {
  if (error) std::snprintf(error->message, sizeof error->message, "%s", message);
  return status;
}

template <class Work>
osmo_status guarded(bool has_arguments, osmo_error* error, Work work) noexcept {
  if (!has_arguments) return failed(OSMO_BAD_INPUT, "a pointer that is needed is null, or a count is negative", error);
  try {
    work();
    return OSMO_OK;
  } catch (const std::invalid_argument& failure) {
    return failed(OSMO_BAD_INPUT, failure.what(), error);
  } catch (const osmo::BadFile& failure) {
    return failed(OSMO_BAD_FILE, failure.what(), error);
  } catch (const std::bad_alloc&) {
    return failed(OSMO_NO_MEMORY, "out of memory", error);
  } catch (const std::exception& failure) {
    return failed(OSMO_FAILED, failure.what(), error);
  }
}

bool is_list(const void* values, int64_t count) { return count == 0 || (values && count > 0); }

}  // namespace

osmo_config osmo_default_config() {
  return {state::kDefaultMaxLostS, state::kDefaultMaxHiddenS, state::kDefaultStartScore, state::kDefaultKeepScore, NAN, NAN,
          state::kDefaultAttraction, state::kDefaultPredictHidden, state::kDefaultSizeFilter, 1};
}

osmo_status osmo_scene_load(const char* path, osmo_scene** scene, osmo_error* error) {
  return guarded(path && scene, error, [&] { *scene = new osmo_scene{Scene::load(path)}; });
}

void osmo_scene_free(osmo_scene* scene) { delete scene; }

osmo_status osmo_tracker_create(double fps, const osmo_config* config, const osmo_scene* scene, osmo_tracker** tracker,
                                osmo_error* error) {
  return guarded(tracker, error, [&] {
    *tracker = new osmo_tracker{{fps, config ? *config : osmo_default_config(), scene ? scene->scene : nullptr}};
  });
}

void osmo_tracker_free(osmo_tracker* tracker) { delete tracker; }

osmo_status osmo_tracker_update(osmo_tracker* tracker, const osmo_input* input, osmo_output* output, osmo_error* error) {
  return guarded(tracker && input && output, error, [&] { *output = tracker->tracker.update(*input); });
}

osmo_status osmo_tracker_reset(osmo_tracker* tracker, osmo_error* error) {
  return guarded(tracker, error, [&] { tracker->tracker.reset(); });
}

osmo_status osmo_tracker_save(osmo_tracker* tracker, const void** bytes, size_t* size, osmo_error* error) {
  return guarded(tracker && bytes && size, error, [&] {
    const std::string& saved = tracker->tracker.save();
    *bytes = saved.data(), *size = saved.size();
  });
}

osmo_status osmo_tracker_restore(const void* bytes, size_t size, osmo_tracker** tracker, osmo_error* error) {
  return guarded(bytes && tracker, error,
                 [&] { *tracker = new osmo_tracker{Tracker::restore({static_cast<const char*>(bytes), size})}; });
}

osmo_status osmo_assign(const double* cost, int32_t rows, int32_t columns, double max_cost, int32_t* column_of,
                        osmo_error* error) {
  return guarded(columns >= 0 && is_list(column_of, rows) && is_list(cost, int64_t{rows} * columns), error,
                 [&] { osmo::lap_dense(rows, columns, cost, max_cost, column_of); });
}

osmo_status osmo_add_energy(const float* events, int64_t count, int32_t height, int32_t width, float* energy,
                            osmo_error* error) {
  return guarded(is_list(events, count) && energy, error, [&] {
    check_size({width, height});
    osmo::add_energy(count, reinterpret_cast<const osmo::Event*>(events), height, width, energy);
  });
}

osmo_status osmo_aggregate_edges(const int32_t* cores, int64_t count, int32_t height, int32_t width, const uint8_t* frame,
                                 const uint8_t* background, const uint8_t* known, int32_t tolerance, float* sums,
                                 osmo_error* error) {
  return guarded(is_list(cores, count) && frame && background && known && sums, error, [&] {
    check_size({width, height});
    osmo::aggregate_edges(count, reinterpret_cast<const osmo::Rect*>(cores), height, width, frame, background, known,
                          tolerance, sums);
  });
}
