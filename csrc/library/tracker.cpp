#include "tracker.hpp"

#include <algorithm>
#include <cmath>

#include "errors.hpp"
#include "osmo/lap.hpp"

// What the step calls.
extern "C" void osmo_lap_sparse(int32_t rows, int32_t columns, const uint32_t* start, const uint32_t* column,
                                const double* cost, double max_cost, int32_t* column_of, void* scratch) {
  osmo::lap_sparse(rows, columns, start, column, cost, max_cost, column_of, scratch);
}
extern "C" float osmo_foreground_under(const osmo::Eye* eye, double x1, double y1, double x2, double y2) {
  return osmo::foreground_under(eye, x1, y1, x2, y2);
}
extern "C" void osmo_camera_motion(const osmo::Eye* eye, double* out) { osmo::camera_motion(eye, out); }

namespace osmo::library {
namespace {

void check_number(const char* name, double value, double least, double most) {
  require(value >= least && value <= most, "`", name, "` is ", value, "; pass a number from ", least, " to ", most);
}

bool has_range(const osmo_config& config) { return !std::isnan(config.score_low) || !std::isnan(config.score_high); }
double score_low(const osmo_config& config) { return has_range(config) ? config.score_low : 0; }
double score_span(const osmo_config& config) { return has_range(config) ? config.score_high - config.score_low : 1; }

const osmo_config& checked(double fps, const osmo_config& config) {
  check_number("fps", fps, state::kLeastFps, state::kMostFps);
  check_number("max_lost_s", config.max_lost_s, 0, state::kLongestLostS);
  check_number("max_hidden_s", config.max_hidden_s, 0, state::kLongestLostS);
  check_number("start_score", config.start_score, 0, 1);
  check_number("keep_score", config.keep_score, 0, 1);
  require(score_span(config) > 1e-300 && std::isfinite(score_span(config)), "`score_low` and `score_high` are ",
          config.score_low, " and ", config.score_high, "; pass finite numbers, the first below the second, or NaN for both");
  return config;
}

Eye eye_for(double fps, const osmo_config& config, const Scene* scene) {
  const auto score = [&](double share) { return share ? score_low(config) + share * score_span(config) : -INFINITY; };
  return {1 / fps, score(std::min(config.keep_score, config.start_score)), score(config.start_score),
          scene && !scene->whitening.empty() ? scene->whitening.data() : nullptr};
}

}  // namespace

Tracker::Tracker(double fps, const osmo_config& config, std::shared_ptr<const Scene> scene)
    : fps_(fps), config_(checked(fps, config)), scene_(std::move(scene)), eye_(eye_for(fps, config, scene_.get())),
      buffer_(sizeof(state::Head) / sizeof(Line)) {
  auto& settings = (new (bytes()) state::Head)->settings;
  settings.frame_s = 1 / fps;
  settings.max_lost_s = std::max(config.max_lost_s, 1.5 / fps);
  settings.max_hidden_s = std::max(config.max_hidden_s, settings.max_lost_s);
  settings.start_score = config.start_score;
  settings.keep_score = std::min(config.keep_score, config.start_score);
  settings.score_low = score_low(config), settings.score_gain = 1 / score_span(config);
  settings.scale_known = has_range(config);
  settings.attraction = config.attraction, settings.predict_hidden = config.predict_hidden;
  settings.size_filter = config.size_filter;
  head().progress.clock_s = NAN;
  static_assert(sizeof head().networks == sizeof state::kNetworks && sizeof head().tuning == sizeof state::kTuning);
  std::copy(std::begin(state::kNetworks), std::end(state::kNetworks), head().networks);
  std::memcpy(static_cast<void*>(&head().tuning), state::kTuning, sizeof state::kTuning);
  resize(state::kFirstCapacity, 0, maps_);
  if (scene_) use_picture(scene_->size);
}

void Tracker::reset() {
  Tracker fresh(fps_, config_, scene_);
  if (scene_) fresh.use_picture(picture_);
  *this = std::move(fresh);
}

void Tracker::use_picture(Size picture) {
  if (picture == picture_) return;
  Maps maps = scene_->maps(picture);
  resize(head().settings.capacity, head().settings.look_width, maps);
  maps_ = std::move(maps), picture_ = picture;
}

// Looks of another width start empty. `maps_` must then be made the same as `maps`.
void Tracker::resize(int64_t slots, int64_t look_width, const Maps& maps) {
  const int64_t capacity = (slots + state::kSpareSlots - 1) / state::kSpareSlots * state::kSpareSlots;
  const int64_t maps_at = sizeof(state::Head) + capacity * state::kSlotBytes, tracks = head().progress.tracks;
  const int64_t looks_at = maps_at + sizeof(int32_t) * maps.tables.size();
  std::vector<Line> buffer((looks_at + sizeof(float) * looks_in(capacity) * look_width) / sizeof(Line) + 1);
  out_.resize(capacity), foreground_.reserve(capacity), seen_.reserve(look_width ? capacity * kLookWidth : 0);

  char* to = reinterpret_cast<char*>(buffer.data());
  std::memcpy(to, bytes(), sizeof(state::Head) + tracks * sizeof(state::Track));
  std::copy_n(memories(), tracks, reinterpret_cast<state::Memory*>(to + sizeof(state::Head) + capacity * state::kMemoriesAt));
  std::copy(maps.tables.begin(), maps.tables.end(), reinterpret_cast<int32_t*>(to + maps_at));
  if (look_width == head().settings.look_width)
    std::copy_n(looks(), looks_in(tracks) * look_width, reinterpret_cast<float*>(to + looks_at));
  buffer_ = std::move(buffer);
  auto& settings = head().settings;
  settings.capacity = capacity, settings.look_width = look_width, settings.map_scale = maps.scale;
  settings.map_layers = maps.layers, settings.map_rows = maps.rows, settings.map_columns = maps.columns;
}

void Tracker::check(const osmo_input& input) const {
  require(input.count >= 0 && input.count <= state::kMostDetections, "`count` is ", input.count, "; the limit is ",
          state::kMostDetections, " detections a frame");
  require(!input.count || (input.boxes && (input.columns == 5 || input.columns == 6)),
          "pass `boxes` of 5 or 6 `columns`: x1, y1, x2, y2, score[, class]");
  if (const osmo_frame& frame = input.frame; frame.pixels) {
    check_size({frame.width, frame.height});
    require(frame.channels == 1 || frame.channels == 3 || frame.channels == 4, "`channels` is ", frame.channels,
            "; pass 1, 3 or 4");
    const int64_t least = frame.width * frame.channels;
    require(!frame.row_bytes || frame.row_bytes >= least || frame.row_bytes <= -least, "`row_bytes` is ", frame.row_bytes,
            ", and a row has ", least);
  }
  if (!input.embeddings) return;
  check_number("embedding_width", input.embedding_width, 2, state::kWidestEmbedding);
  require(!embedded_ || input.embedding_width == head().settings.look_width, "`embedding_width` is ",
          input.embedding_width, ", and was ", head().settings.look_width);
}

void Tracker::show(const osmo_input& input) {
  const osmo_frame& frame = input.frame;
  const bool sees = frame.pixels && config_.colour, embeds = input.embeddings && input.count;
  if (!sees && !embeds) return;
  if (!embedded_ && (embeds || !head().settings.look_width)) {
    resize(head().settings.capacity, embeds ? input.embedding_width : kLookWidth, maps_);
    head().sight.same = {}, head().sight.spread = {}, head().sight.other = {}, head().sight.looks = 0;
    std::fill_n(memories(), head().progress.tracks, state::Memory{});
    std::fill_n(looks(), head().settings.look_width, 0.f);
    embedded_ = embeds;
  }
  foreground_.assign(input.count, NAN);
  if (sees) {
    seen_.resize(input.count * kLookWidth);
    const int64_t row_bytes = frame.row_bytes ? frame.row_bytes : frame.width * frame.channels;
    eye_.look({frame.pixels, frame.height, frame.width, row_bytes, frame.channels, frame.channels > 1, 1.0}, input.count,
              input.boxes, input.columns, seen_.data(), foreground_.data());
  }
  const int64_t width = embedded_ && !embeds ? 0 : head().settings.look_width;
  compiled_.show(bytes(), embeds ? input.embeddings : seen_.data(), input.count, width, foreground_.data(),
                 sees ? &eye_ : nullptr);
}

osmo_output Tracker::update(const osmo_input& input) {
  check(input);
  if (input.frame.pixels && scene_ && scene_->whole_picture) use_picture({input.frame.width, input.frame.height});
  const int64_t tracks = head().progress.tracks;
  if (tracks + input.count + state::kSpareSlots > head().settings.capacity)
    resize(3 * (std::max(tracks, input.count) + input.count) / 2 + state::kFirstCapacity, head().settings.look_width, maps_);
  show(input);
  int64_t written;
  const int64_t status = compiled_.step(bytes(), input.boxes, input.count, input.count ? input.columns : 5,
                                        input.has_timestamp ? input.timestamp : NAN, out_.data(), &written);
  return {out_.data(), written, status ? warning(status) : nullptr};
}

const char* Tracker::warning(int64_t status) {
  text_.clear();
  if (status & state::kBadRow) text_ += "Skipped a detection with NaN, infinity, no area or swapped corners. ";
  if (status & state::kScoreOffScale) text_ += "A score is outside 0 to 1, and was clipped; set `score_low` and `score_high`. ";
  if (status & state::kScoresTooLow)
    text_ += "No score so far can start a track; lower `start_score`, or set `score_low` and `score_high`. ";
  if (status & state::kNotSeconds) {
    const double per_second = head().progress.per_second;
    text_ += std::string("At this `fps` the timestamps can only be ") + (per_second < 1e6 ? "milli" : per_second < 1e9 ? "micro" : "nano") +
             "seconds, and are read so; pass seconds, or the true `fps`. ";
  }
  text_.pop_back();
  return text_.c_str();
}

}  // namespace osmo::library
