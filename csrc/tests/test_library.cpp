// libosmo under the sanitizers. tests/test_library.py holds its tracks to Python's. Argument: the folder tests/saved.
#include <atomic>
#include <cstring>
#include <fstream>
#include <future>
#include <iterator>

#include "check.hpp"
#include "osmo/osmo.hpp"

static std::atomic<int64_t> allocations;
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, size_t), void (*)(const volatile void*));

constexpr int32_t kWidth = 320, kHeight = 200, kEmbedding = 16;
enum Seeing { kBoxes, kColour, kEmbeddings };

// Walkers in rows, each seen in four frames of five.
struct Walkers {
  int32_t people;
  Seeing seeing;
  std::vector<double> boxes{};
  std::vector<float> embeddings{};
  std::vector<uint8_t> pixels = Random().bytes(3 * kWidth * kHeight, 256);

  osmo_input at(int32_t frame) {
    boxes.clear(), embeddings.clear();
    for (int32_t k = 0; k < people; ++k) {
      if ((frame + k) % 5 == 4) continue;
      const double x = (frame + 40 * k) % 400 - 40, y = 50 * (k / 10);
      boxes.insert(boxes.end(), {x, y, x + 16, y + 40, 0.9, k % 2 * 1.0});
      for (int32_t n = 0; n < kEmbedding; ++n) embeddings.push_back(std::sin(1.f + k * n));
    }
    return {boxes.data(), int64_t(boxes.size() / 6), 6, 1, frame / 25.0,
            {seeing == kColour ? pixels.data() : nullptr, kWidth, kHeight, 3, 0},
            seeing == kEmbeddings ? embeddings.data() : nullptr, kEmbedding};
  }

  std::string run(osmo::Tracker& tracker, int32_t first, int32_t end) {
    std::string all;
    for (int32_t frame = first; frame < end; ++frame) {
      const osmo::Tracks tracks = tracker.update(at(frame));
      all.append(reinterpret_cast<const char*>(tracks.begin()), tracks.count * sizeof(osmo_track));
    }
    return all;
  }
};

template <class Work>
bool fails(osmo_status status, const char* words, Work work) try {
  work();
  return false;
} catch (const osmo::Error& error) {
  return error.status == status && std::strstr(error.what(), words);
}

void test_saving_resetting_and_threads(Walkers walkers) {
  osmo::Tracker tracker(25);
  const std::string early = walkers.run(tracker, 0, 30), saved = tracker.save(), late = walkers.run(tracker, 30, 80);
  CHECK(late.size() > 30 * walkers.people * sizeof(osmo_track));
  const auto resume = [=]() mutable {
    osmo::Tracker restored = osmo::Tracker::restore(saved);
    return walkers.run(restored, 30, 80);
  };
  auto one = std::async(std::launch::async, resume), other = std::async(std::launch::async, resume);
  CHECK(one.get() == late && other.get() == late);
  tracker.reset();
  CHECK(walkers.run(tracker, 0, 30) == early);
  for (size_t at = 0; at < saved.size(); at += 1 + saved.size() / 20) {
    std::string damaged = saved;
    damaged[at] ^= 16;
    CHECK(fails(OSMO_BAD_FILE, "", [&] { osmo::Tracker::restore(damaged); }));
    CHECK(fails(OSMO_BAD_FILE, "", [&] { osmo::Tracker::restore(saved.substr(0, at)); }));
  }
}

void test_a_warm_frame_allocates_nothing(Walkers walkers) {
  osmo::Tracker tracker(25);
  const int64_t cold = allocations;
  walkers.run(tracker, 0, 200);
  const int64_t warm = allocations;
  for (int32_t frame = 200; frame < 500; ++frame) tracker.update(walkers.at(frame));
  CHECK(cold < warm && allocations == warm);
}

void test_bad_input_is_named_and_changes_nothing() {
  Walkers walkers{3, kEmbeddings};
  osmo::Tracker tracker(25);
  walkers.run(tracker, 0, 10);
  const std::string before = tracker.save();
  const auto refuses = [&](const char* words, auto spoil) {
    osmo_input input = walkers.at(10);
    input.frame.pixels = walkers.pixels.data();
    spoil(input);
    return fails(OSMO_BAD_INPUT, words, [&] { tracker.update(input); }) && tracker.save() == before;
  };
  CHECK(refuses("limit is 100000", [](auto& input) { input.count = 100001; }));
  CHECK(refuses("`count` is -1", [](auto& input) { input.count = -1; }));
  CHECK(refuses("5 or 6", [](auto& input) { input.columns = 4; }));
  CHECK(refuses("`boxes`", [](auto& input) { input.boxes = nullptr; }));
  CHECK(refuses("and was 16", [](auto& input) { input.embedding_width = 8; }));
  CHECK(refuses("`channels` is 2", [](auto& input) { input.frame.channels = 2; }));
  CHECK(refuses("`row_bytes`", [](auto& input) { input.frame.row_bytes = kWidth; }));
  CHECK(refuses("a side", [](auto& input) { input.frame.width = 20000; }));

  const double odd[] = {NAN, 0, 9, 9, 0.9, 9, 9, 0, 0, 0.9, -1e308, 0, 1e308, INFINITY, 0.9, 0, 0, 9, 9, 55};
  osmo::Tracker seeing(25);
  const osmo_input input{odd, 4, 5, 0, 0, {walkers.pixels.data(), kWidth, kHeight, 1, 0}, nullptr, 0};
  const std::string warning = seeing.update(input).warning;
  CHECK(warning.find("Skipped") != warning.npos && warning.find("outside 0 to 1") != warning.npos);
  CHECK(!seeing.update(input).warning && seeing.update(osmo_input{}).count <= 1);

  osmo_config config = osmo_default_config();
  CHECK(fails(OSMO_BAD_INPUT, "`fps` is nan", [] { osmo::Tracker(NAN).reset(); }));
  config.score_low = 1;
  CHECK(fails(OSMO_BAD_INPUT, "`score_low`", [&] { osmo::Tracker(25, config).reset(); }));
  config.start_score = 2;
  CHECK(fails(OSMO_BAD_INPUT, "`start_score` is 2", [&] { osmo::Tracker(25, config).reset(); }));
  CHECK(osmo_tracker_update(nullptr, nullptr, nullptr, nullptr) == OSMO_BAD_INPUT);
}

void test_files(const std::string& folder) {
  CHECK(fails(OSMO_BAD_FILE, "No such file", [&] { osmo::Scene{folder + "/absent"}; }));
  CHECK(fails(OSMO_BAD_FILE, "is not a scene", [&] { osmo::Scene{folder + "/tracker-1.pickle"}; }));
  CHECK(fails(OSMO_BAD_FILE, "another kind", [&] { osmo::Scene{folder + "/library-1.tracker"}; }));
  CHECK(fails(OSMO_BAD_FILE, "directory", [&] { osmo::Scene{folder}; }));
  const osmo::Scene scene(folder + "/format-1.scene");
  osmo::Tracker tracker(25, osmo_default_config(), &scene);
  Walkers walkers{3, kColour};
  osmo_input input = walkers.at(0);
  input.frame.height = 10;
  CHECK(fails(OSMO_BAD_INPUT, "another shape", [&] { tracker.update(input); }));

  // Never rewrite these files. They were saved after 30 frames of three walkers with embeddings.
  walkers.seeing = kEmbeddings;
  for (const char* name : {"/library-1.tracker", "/library-2.tracker"}) {
    std::ifstream file(folder + name, std::ios::binary);
    osmo::Tracker old = osmo::Tracker::restore(std::string(std::istreambuf_iterator<char>(file), {}));
    const osmo::Tracks tracks = old.update(walkers.at(30));
    CHECK(tracks.count == 3 && tracks.tracks[2].id == 3 && std::abs(tracks.tracks[2].x1 - 70) < 1);
  }
}

void test_the_solver_and_the_maps() {
  const double cost[] = {4, 1, 2, 9, 7, 7}, bad[] = {NAN};
  CHECK(osmo::assign(cost, 3, 2, 5) == std::vector<int32_t>{1, 0, -1} && osmo::assign(nullptr, 2, 0).size() == 2);
  CHECK(fails(OSMO_BAD_INPUT, "NaN", [&] { osmo::assign(bad, 1, 1); }));
  float event[13] = {2, 1, 1, 1, 3}, sums[4 * 15] = {};
  osmo::call(osmo_add_energy, event, 1, 3, 5, sums);
  CHECK(sums[7] == 3 && std::abs(sums[8] - 3 * std::exp(-0.5)) < 1e-4);
  event[2] = 0;
  CHECK(fails(OSMO_BAD_INPUT, "sigmas", [&] { osmo::call(osmo_add_energy, event, 1, 3, 5, sums); }));
  const std::vector<uint8_t> ones(45, 1);
  const int32_t core[] = {-9, -9, 99, 99};
  osmo::call(osmo_aggregate_edges, core, 1, 3, 5, ones.data(), ones.data(), ones.data(), 20, sums);
  CHECK(sums[7] == 4 && sums[15 + 7] == 1 && sums[15] == 0);
}

int main(int, char** given) {
  __sanitizer_install_malloc_and_free_hooks([](const volatile void*, size_t) { ++allocations; }, [](const volatile void*) {});
  for (const Seeing seeing : {kBoxes, kColour, kEmbeddings}) {
    for (const int32_t people : {3, 150}) test_saving_resetting_and_threads({people, seeing});
    test_a_warm_frame_allocates_nothing({40, seeing});
  }
  test_bad_input_is_named_and_changes_nothing();
  test_the_solver_and_the_maps();
  test_files(given[1]);
}
