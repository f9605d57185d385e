#include "tracker.hpp"

#include <algorithm>
#include <cmath>

#include "../files/errors.hpp"
#include "osmo/lap.hpp"

// What the step calls.
extern "C" void osmo_lap_sparse(int32_t rows, int32_t columns, const uint32_t* start, const uint32_t* column,
                                const double* cost, double max_cost, int32_t* column_of, void* scratch) {
  osmo::lap_sparse(rows, columns, start, column, cost, max_cost, column_of, scratch);
}
extern "C" float osmo_foreground_under(const osmo::Extractor* extractor, double x1, double y1, double x2, double y2) {
  return osmo::foreground_under(extractor, x1, y1, x2, y2);
}
extern "C" void osmo_camera_motion(const osmo::Extractor* extractor, double* out) { osmo::camera_motion(extractor, out); }

namespace osmo::library {
namespace {

void check_number(const char* name, double value, double least, double most) {
  require(value >= least && value <= most, "`", name, "` is ", value, "; pass a number from ", least, " to ", most);
}

double score_low(const osmo_config& config) { return std::isnan(config.score_low) ? 0 : config.score_low; }
double score_span(const osmo_config& c) { return std::isnan(c.score_low) && std::isnan(c.score_high) ? 1 : c.score_high - c.score_low; }

Extractor extractor_for(double fps, const osmo_config& config, const Scene* scene) {
  const auto score = [&](double share) { return share ? score_low(config) + share * score_span(config) : -INFINITY; };
  return {1 / fps, score(std::min(config.keep_score, config.start_score)), score(config.start_score),
          scene && !scene->whitening.empty() ? scene->whitening.data() : nullptr};
}

}  // namespace

Tracker::Tracker(double fps, const osmo_config& config, std::shared_ptr<const Scene> scene)
    : fps_(fps), config_(config), scene_(std::move(scene)), extractor_(extractor_for(fps, config, scene_.get())),
      buffer_(sizeof(state::Head) / sizeof(Line)) {
  auto& settings = (new (bytes()) state::Head)->settings;
  settings.fps = fps, settings.max_lost_s = config.max_lost_s, settings.max_hidden_s = config.max_hidden_s;
  settings.start_score = config.start_score, settings.keep_score = config.keep_score;
  settings.score_low = config.score_low, settings.score_high = config.score_high;
  state::check_each(settings, check_number);
  require(score_span(config) > 1e-300 && std::isfinite(score_span(config)), "`score_low` and `score_high` are ",
          config.score_low, " and ", config.score_high, "; pass finite numbers, the first below the second, or NaN for both");
  settings.attraction = config.attraction, settings.predict_hidden = config.predict_hidden;
  settings.size_filter = config.size_filter;
  static_assert(sizeof head().networks == sizeof state::kNetworks && sizeof head().tuning == sizeof state::kTuning);
  std::copy(std::begin(state::kNetworks), std::end(state::kNetworks), head().networks);
  std::memcpy(static_cast<void*>(&head().tuning), state::kTuning, sizeof state::kTuning);
  lay_out(0, 0, 0, picture_ = scene_ ? scene_->size : Size{});
}

void Tracker::reset() {
  Tracker fresh(fps_, config_, scene_);
  if (scene_) fresh.use_picture(picture_);
  *this = std::move(fresh);
}

void Tracker::use_picture(Size picture) {
  if (picture == picture_) return;
  const Size size = scene_->size;
  require(std::abs(1.0 * size.width * picture.height / size.height / picture.width - 1) <= state::kSameShape,
          "the scene is of ", size.width, "x", size.height, " pictures, and these are ", picture.width, "x", picture.height,
          ", another shape; learn a scene from this camera");
  lay_out(0, 0, 0, picture);
  picture_ = picture;
}

void Tracker::lay_out(int64_t slots, int64_t detections, int64_t descriptor_width, Size picture) {
  const bool ignores = scene_ && !scene_->ignore.empty();
  const Size masks = scene_ ? scene_->size : Size{};
  head().wish = {slots, detections, descriptor_width, picture.width, picture.height, masks.width, masks.height, 1 + ignores};
  std::vector<Line> buffer(osmo_lay_out_Baseline(bytes(), nullptr, 0, nullptr, nullptr) / sizeof(Line) + 1);
  osmo_lay_out_Baseline(bytes(), buffer.data(), buffer.size() * sizeof(Line), scene_ ? scene_->obstacles.data() : nullptr,
                        ignores ? scene_->ignore.data() : nullptr);
  const auto& settings = reinterpret_cast<state::Head*>(buffer.data())->settings;
  out_.resize(settings.capacity), foreground_.reserve(settings.capacity);
  seen_.reserve(settings.descriptor_width ? settings.capacity * kDescriptorWidth : 0);
  buffer_ = std::move(buffer);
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
  require(!embedded_ || input.embedding_width == head().settings.descriptor_width, "`embedding_width` is ",
          input.embedding_width, ", and was ", head().settings.descriptor_width);
}

void Tracker::show(const osmo_input& input) {
  const osmo_frame& frame = input.frame;
  const bool sees = frame.pixels && config_.colour, embeds = input.embeddings && input.count;
  if (!sees && !embeds) return;
  if (!embedded_ && (embeds || !head().settings.descriptor_width)) {
    lay_out(0, 0, embeds ? input.embedding_width : kDescriptorWidth);
    embedded_ = embeds;
  }
  foreground_.assign(input.count, NAN);
  if (sees) {
    seen_.resize(input.count * kDescriptorWidth);
    const int64_t row_bytes = frame.row_bytes ? frame.row_bytes : frame.width * frame.channels;
    extractor_.extract({frame.pixels, frame.height, frame.width, row_bytes, frame.channels, frame.channels > 1, 1.0}, input.count,
              input.boxes, input.columns, seen_.data(), foreground_.data());
  }
  const int64_t width = embedded_ && !embeds ? 0 : head().settings.descriptor_width;
  compiled_.show(bytes(), embeds ? input.embeddings : seen_.data(), input.count, width, foreground_.data(),
                 sees ? &extractor_ : nullptr);
}

osmo_output Tracker::update(const osmo_input& input) {
  check(input);
  if (input.frame.pixels && scene_ && scene_->whole_picture) use_picture({input.frame.width, input.frame.height});
  if (head().progress.tracks + input.count + state::kSpareSlots > head().settings.capacity) lay_out(0, input.count, 0);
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
