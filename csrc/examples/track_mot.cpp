// track_mot DETECTIONS FPS OUT [SCENE]: MOTChallenge text in and out. Scores are to be from 0 to 1.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <osmo/osmo.hpp>
#include <sstream>

using Frames = std::map<long long, std::vector<double>>;  // rows of x1, y1, x2, y2, score

Frames read(const std::string& path) {
  std::ifstream file(path);
  Frames frames;
  std::string line;
  for (long number = 1; std::getline(file, line); ++number) {
    if (line.find_first_not_of(" \t\r") == line.npos) continue;
    std::replace(line.begin(), line.end(), ',', ' ');
    double frame, id, left, top, width, height, score;
    if (!(std::istringstream(line) >> frame >> id >> left >> top >> width >> height >> score) ||
        frame != std::round(frame) || std::abs(frame) > 1e15)
      throw std::runtime_error(path + ", line " + std::to_string(number) + ": not frame, id, left, top, width, height, score");
    auto& rows = frames[frame];
    rows.insert(rows.end(), {left, top, left + width, top + height, score});
  }
  if (!file.eof()) throw std::runtime_error("cannot read " + path);
  return frames;
}

int main(int count, char** given) try {
  if (count != 4 && count != 5) throw std::runtime_error("usage: track_mot DETECTIONS FPS OUT [SCENE]");
  std::error_code absent;
  for (const char* input : {given[1], count == 5 ? given[4] : given[1]})
    if (std::filesystem::equivalent(input, given[3], absent)) throw std::runtime_error("OUT would overwrite an input");
  const Frames frames = read(given[1]);
  const double fps = std::atof(given[2]);
  const osmo_config config = osmo_default_config();
  std::optional<osmo::Scene> scene;
  if (count == 5) scene.emplace(given[4]);
  osmo::Tracker tracker(fps, config, scene ? &*scene : nullptr);

  std::ofstream out(given[3]);
  out.precision(10);
  const auto step = [&](long long frame, const std::vector<double>& rows) {
    const osmo::Tracks tracks = tracker.update(rows.data(), rows.size() / 5);
    if (tracks.warning) std::cerr << "track_mot: " << tracks.warning << '\n';
    for (const osmo_track& t : tracks)
      out << frame << ',' << t.id << ',' << t.x1 << ',' << t.y1 << ',' << t.x2 - t.x1 << ',' << t.y2 - t.y1 << ','
          << t.score << ",-1,-1,-1\n";
  };
  long long last = frames.empty() ? 0 : frames.begin()->first;
  for (const auto& [frame, rows] : frames) {
    // Frames with no detections count as time, until no track can be left.
    for (long long empty = last + 1; empty < frame && empty - last < (config.max_hidden_s + 1) * fps + 2; ++empty) step(empty, {});
    step(last = frame, rows);
  }
  if (!out.flush()) throw std::runtime_error(std::string("cannot write ") + given[3]);
} catch (const std::exception& failure) {
  std::cerr << "track_mot: " << failure.what() << '\n';
  return 1;
}
