/* The C interface of libosmo. docs/cpp.md is its manual.
 *
 * A call that can fail returns a status. If that is not OSMO_OK it has changed nothing, and `error`, unless null,
 * says why. One tracker serves one thread at a time. Trackers share nothing, and a scene may be shared freely. */
#ifndef OSMO_OSMO_H
#define OSMO_OSMO_H

#include <stddef.h>
#include <stdint.h>

#define OSMO_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { OSMO_OK, OSMO_BAD_INPUT, OSMO_BAD_FILE, OSMO_NO_MEMORY, OSMO_FAILED } osmo_status;

typedef struct {
  char message[512];
} osmo_error;

/* Python's `Config`. Start from osmo_default_config(). */
typedef struct {
  double max_lost_s, max_hidden_s, start_score, keep_score;
  double score_low, score_high; /* `score_range`; both NaN for none */
  int32_t attraction, predict_hidden, size_filter;
  int32_t colour; /* 0 is appearance="none" */
} osmo_config;

typedef struct {
  const uint8_t* pixels; /* null for no frame */
  int32_t width, height;
  int32_t channels;  /* 1 for grey, 3 for BGR, 4 for BGR and a byte that is not read */
  int64_t row_bytes; /* 0 for width * channels */
} osmo_frame;

/* One frame's N detections. All zeros is a frame with none. */
typedef struct {
  const double* boxes; /* (N, columns) x1, y1, x2, y2, score[, class] */
  int64_t count;
  int32_t columns; /* 5 or 6 */
  int32_t has_timestamp;
  double timestamp; /* in seconds */
  osmo_frame frame;
  const float* embeddings; /* (N, embedding_width), or null */
  int32_t embedding_width;
} osmo_input;

typedef struct {
  double x1, y1, x2, y2, id, score, label;
  double detection; /* its row of `boxes`, or -1 for a predicted box */
} osmo_track;

/* It points into the tracker, and holds until that tracker's next call. */
typedef struct {
  const osmo_track* tracks;
  int64_t count;
  const char* warning; /* of bad rows, odd scores or timestamps, once for each kind; else null */
} osmo_output;

typedef struct osmo_scene osmo_scene;
typedef struct osmo_tracker osmo_tracker;

OSMO_API osmo_config osmo_default_config(void);

OSMO_API osmo_status osmo_scene_load(const char* path, osmo_scene** scene, osmo_error* error);
OSMO_API void osmo_scene_free(osmo_scene* scene);

/* `config` and `scene` may be null. The scene may be freed at once. */
OSMO_API osmo_status osmo_tracker_create(double fps, const osmo_config* config, const osmo_scene* scene,
                                         osmo_tracker** tracker, osmo_error* error);
OSMO_API void osmo_tracker_free(osmo_tracker* tracker);
OSMO_API osmo_status osmo_tracker_update(osmo_tracker* tracker, const osmo_input* input, osmo_output* output,
                                         osmo_error* error);
/* Forget all but the options and the scene. */
OSMO_API osmo_status osmo_tracker_reset(osmo_tracker* tracker, osmo_error* error);
/* The bytes hold until the tracker's next call. They include its scene, and open in every later release. */
OSMO_API osmo_status osmo_tracker_save(osmo_tracker* tracker, const void** bytes, size_t* size, osmo_error* error);
OSMO_API osmo_status osmo_tracker_restore(const void* bytes, size_t size, osmo_tracker** tracker, osmo_error* error);

/* Python's `assign`, for (R, C) costs. `column_of` (R) gets each row's column, or -1. */
OSMO_API osmo_status osmo_assign(const double* cost, int32_t rows, int32_t columns, double max_cost,
                                 int32_t* column_of, osmo_error* error);

/* Add a Gaussian for each event to `energy` (H, W). An event is 13 numbers: x, y, sigma x, sigma y, peak, and for
 * each of two half-planes that it is kept to, a point and a normal (zero for the whole plane). */
OSMO_API osmo_status osmo_add_energy(const float* events, int64_t count, int32_t height, int32_t width, float* energy,
                                     osmo_error* error);

/* Add a frame (H, W, 3) to `sums` (4, H, W), within `cores` (N, 4: left, top, right, bottom) and where `known` (H, W)
 * is 1. The planes count the pixel as covered; as within `tolerance` of `background` (H, W, 3); and if it is, sum its
 * gradient's x and y. */
OSMO_API osmo_status osmo_aggregate_edges(const int32_t* cores, int64_t count, int32_t height, int32_t width,
                                          const uint8_t* frame, const uint8_t* background, const uint8_t* known,
                                          int32_t tolerance, float* sums, osmo_error* error);

#ifdef __cplusplus
}
#endif
#endif
