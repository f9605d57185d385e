// A saved tracker is a file of arrays, one for each field by name, so that no layout in memory is a format.
#include <cmath>
#include <map>

#include "../files/errors.hpp"
#include "tracker.hpp"

namespace osmo::library {
namespace {

constexpr int64_t kTrackerFormat = 2;  // a new field needs the next, and a value for files that lack it
constexpr const char* kName = "the saved tracker";

struct Numbers {
  int64_t format, tracks, descriptor_width, embedded, picture_width, picture_height;
  int64_t attraction, predict_hidden, size_filter, colour, background_step;
};

struct Reals {
  double fps, max_lost_s, max_hidden_s, start_score, keep_score, score_low, score_high, next_row, unrest;
};

template <class Record>
Record read(const Arrays& arrays, const char* key, const char* type) {
  return arrays.values<Record>(key, type, {sizeof(Record) / 8})[0];
}

// Apply the table of osmo_fast/online/migration.py.
void add_a_filter(Arrays& arrays, int64_t tracks) {
  const auto count = [&](const std::string& field) { return field.rfind("tracks/", 0) ? 1 : tracks; };
  std::map<std::string, std::vector<double>> sums;
  for (const state::Term& term : state::kTwoFilters) {
    const int64_t rows = count(term.field);
    if (term.type[0] == 'i') {  // a copy, or zeros
      const char* old = term.powers[0].of;
      const auto values = old ? arrays.values<int64_t>(old, "i8", {rows}) : std::vector<int64_t>(rows);
      arrays.put(term.field, term.type, {uint64_t(rows)}, values.data());
      continue;
    }
    std::vector<double> products(rows, term.factor), &sum = sums.try_emplace(term.field, rows).first->second;
    for (const auto& [old, exponent] : term.powers) {
      if (!old) break;
      const auto values = arrays.values<double>(old, "f8", {count(old)});
      for (int64_t k = 0; k < rows; ++k) products[k] *= std::pow(values[k % values.size()], exponent);
    }
    for (int64_t k = 0; k < rows; ++k) sum[k] += products[k];
    arrays.put(term.field, "f8", {uint64_t(rows)}, sum.data());
  }
}

}  // namespace

// Visit each field's name and type, its first value, the bytes from one value to the next, and their number.
template <class Visit>
void Tracker::for_each_saved(Visit visit) {
  const auto records = [&](const auto& fields, auto* first, int64_t count) {
    for (const auto& field : fields)
      visit(field.name, field.type, reinterpret_cast<char*>(first) + field.offset, sizeof *first, count);
  };
  const int64_t tracks = head().progress.tracks;
  records(state::kProgressFields, &head().progress, 1);
  records(state::kStatisticsFields, &head().statistics, 1);
  records(state::kSizesFields, head().sizes, std::size(head().sizes));
  records(state::kDistancesFields, &head().distances, 1);
  records(state::kTracksFields, reinterpret_cast<state::Track*>(region(0)), tracks);
  records(state::kMemoriesFields, memories(), tracks);
  visit("looks", "f4", reinterpret_cast<char*>(descriptors()), sizeof(float), descriptors_in(tracks) * head().settings.descriptor_width);
}

const std::string& Tracker::save() {
  const Background& view = extractor_.background;
  const osmo_config& c = config_;
  const Numbers numbers{kTrackerFormat, head().progress.tracks, head().settings.descriptor_width, embedded_, picture_.width,
                        picture_.height, c.attraction, c.predict_hidden, c.size_filter, c.colour, view.step};
  const Reals reals{fps_, c.max_lost_s, c.max_hidden_s, c.start_score, c.keep_score, c.score_low, c.score_high,
                    view.next_row, view.unrest};
  Arrays arrays;
  arrays.put("tracker/numbers", "i8", {sizeof numbers / 8}, &numbers);
  arrays.put("tracker/reals", "f8", {sizeof reals / 8}, &reals);
  arrays.put("background", "u4", {uint64_t(view.rows), uint64_t(view.columns)}, view.cells.data());
  if (const Thumbnail small = extractor_.camera.thumbnail(); !small.cells.empty()) {
    const int64_t of[] = {small.height, small.width};
    arrays.put("thumbnail", "u1", {uint64_t(small.rows), uint64_t(small.columns)}, small.cells.data());
    arrays.put("thumbnail_of", "i8", {2}, of);
  }
  if (scene_) arrays.put("scene", "u1", {scene_->file.size()}, scene_->file.data());
  for_each_saved([&](const char* name, const char* type, const char* first, int64_t stride, int64_t count) {
    std::string values;
    for (int64_t k = 0, size = item_bytes(type); k < count; ++k) values.append(first + k * stride, size);
    arrays.put(name, type, {uint64_t(count)}, values.data());
  });
  return text_ = arrays.pack();
}

Tracker Tracker::restore(const std::string& saved) {
  Arrays arrays = Arrays::unpack(saved, "this", "a saved tracker");
  const auto format = arrays.values<int64_t>("tracker/numbers", "i8", {-1});
  require<BadFile>(format.empty() || format[0] <= kTrackerFormat, kName, " has a newer format than ", kTrackerFormat,
                   "; upgrade libosmo");
  const auto n = read<Numbers>(arrays, "tracker/numbers", "i8");
  const auto r = read<Reals>(arrays, "tracker/reals", "f8");
  require<BadFile>(n.tracks >= 0 && n.tracks == arrays.values<int64_t>("progress/tracks", "i8", {1})[0] &&
                       uint64_t(n.tracks) <= saved.size() && n.descriptor_width >= 0 && n.descriptor_width <= state::kWidestEmbedding &&
                       (n.embedded || !n.descriptor_width || n.descriptor_width == kDescriptorWidth),
                   kName, " is damaged");
  if (n.format == 1) add_a_filter(arrays, n.tracks);
  const osmo_config config{r.max_lost_s, r.max_hidden_s, r.start_score, r.keep_score, r.score_low, r.score_high,
                           n.attraction != 0, n.predict_hidden != 0, n.size_filter != 0, n.colour != 0};
  Tracker tracker(r.fps, config,
                  arrays.has("scene") ? std::make_shared<const Scene>(arrays.get("scene", "u1", {-1}).bytes, kName) : nullptr);
  if (const Size picture{int32_t(n.picture_width), int32_t(n.picture_height)}; tracker.scene_)
    check_size(picture), tracker.use_picture(picture);
  tracker.lay_out(n.tracks, 0, n.descriptor_width);
  tracker.head().progress.tracks = n.tracks, tracker.embedded_ = n.embedded;
  tracker.for_each_saved([&](const char* name, const char* type, char* first, int64_t stride, int64_t count) {
    const std::string& values = arrays.get(name, type, {count}).bytes;
    for (int64_t k = 0, size = item_bytes(type); k < count; ++k) values.copy(first + k * stride, size, k * size);
  });
  const auto& shape = arrays.get("background", "u4", {-1, -1}).shape;
  tracker.extractor_.background = {int32_t(n.background_step), int32_t(shape[0]), int32_t(shape[1]),
                             arrays.values<uint32_t>("background", "u4", {-1, -1}), r.next_row, r.unrest};
  if (arrays.has("thumbnail")) {
    const auto& cells = arrays.get("thumbnail", "u1", {-1, -1}).shape;
    const auto of = arrays.values<int64_t>("thumbnail_of", "i8", {2});
    require<BadFile>(tracker.extractor_.camera.restore({int32_t(of[0]), int32_t(of[1]), int32_t(cells[0]), int32_t(cells[1]),
                                                  arrays.values<uint8_t>("thumbnail", "u1", {-1, -1})}),
                     kName, " is damaged");
  }
  return tracker;
}

}  // namespace osmo::library
