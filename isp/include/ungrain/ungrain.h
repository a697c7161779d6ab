/*
 * libungrain: a chain of OpenCL denoisers for camera frames.
 *
 *     ungrain_open()
 *     for each frame:  ungrain_send(), then ungrain_receive()
 *     at the end:      ungrain_drain(), then ungrain_receive() until it returns UNGRAIN_AGAIN
 *     ungrain_close()
 *
 * One thread at a time may use a context. Separate contexts are independent. The library prints nothing.
 *
 * Each struct starts with its own size, so that later releases can add fields at its end. Set `struct_size`,
 * and zero every field that you do not use: zero, NULL and "" always mean the default. In UngrainOutput and
 * UngrainStats, the library lowers `struct_size` to the part that it has filled in.
 */
#ifndef UNGRAIN_UNGRAIN_H
#define UNGRAIN_UNGRAIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every function that returns an int returns one of these. Errors are negative; see ungrain_error(). */
enum {
    UNGRAIN_OK = 0,
    UNGRAIN_AGAIN = 1,           /* Nothing was done; see ungrain_send() and ungrain_receive(). */
    UNGRAIN_ERROR_ARGUMENT = -1, /* A pointer, size or constant is wrong. Nothing has changed. */
    UNGRAIN_ERROR_CONFIG = -2,   /* The configuration or a setting is wrong. Nothing has changed. */
    UNGRAIN_ERROR_DEVICE = -3, /* There is no OpenCL device, or it failed. Frames in the chain may be lost. */
    UNGRAIN_ERROR_MEMORY = -4  /* The host is out of memory. Frames in the chain may be lost. */
};

/* All have 8 bits a sample. Any can be sent, and the first two received. RGB is named in byte order. */
enum {
    UNGRAIN_FORMAT_NV12 = 0,
    UNGRAIN_FORMAT_I420 = 1,
    UNGRAIN_FORMAT_NV21 = 2,
    UNGRAIN_FORMAT_YV12 = 3,
    UNGRAIN_FORMAT_NV16 = 4,
    UNGRAIN_FORMAT_I422 = 5,
    UNGRAIN_FORMAT_YUYV = 6,
    UNGRAIN_FORMAT_YVYU = 7,
    UNGRAIN_FORMAT_UYVY = 8,
    UNGRAIN_FORMAT_GREY = 9,
    UNGRAIN_FORMAT_RGB24 = 10,
    UNGRAIN_FORMAT_BGR24 = 11,
    UNGRAIN_FORMAT_RGBX = 12,
    UNGRAIN_FORMAT_BGRX = 13
};

enum {
    UNGRAIN_MEMORY_HOST = 0, /* Ordinary memory, which is copied. */
    UNGRAIN_MEMORY_DMA_BUF = 1,
    UNGRAIN_MEMORY_LENT = 2 /* Ordinary memory under the rules of a dma-buf, which saves a CPU the copy. */
};

enum { UNGRAIN_MATRIX_BT601 = 0, UNGRAIN_MATRIX_BT709 = 1 };
enum { UNGRAIN_RANGE_LIMITED = 0, UNGRAIN_RANGE_FULL = 1 };
/* Where chroma samples lie among the luma samples. It matters only for scaling. */
enum { UNGRAIN_SITING_CENTER = 0, UNGRAIN_SITING_LEFT = 1, UNGRAIN_SITING_TOP_LEFT = 2 };

typedef struct UngrainContext UngrainContext;

typedef struct UngrainSettings {
    size_t struct_size;
    const char* config;   /* A preset's name or a YAML file's path. NULL is the preset "default". */
    const char* yaml;     /* Or the text of such a file. */
    const char* device;   /* "auto", "gpu", "cpu" or part of a name. NULL leaves it to the configuration. */
    const char* schedule; /* As `ungrain bench --tune` prints it. NULL chooses by the kind of device. */
    size_t time_stages;   /* Not 0: measure each stage for ungrain_get_stats(), which slows a GPU. */
} UngrainSettings;

typedef struct UngrainPlane {
    void* data;    /* Host memory: the start of the block that holds the plane, */
    size_t size;   /* and the bytes in that block. */
    int fd;        /* A dma-buf in place of those two, open for reading and writing. It stays yours. */
    size_t offset; /* Of the first row, within the block or the dma-buf. */
    size_t stride; /* Bytes from one row to the next. 0 means that rows have no padding. */
} UngrainPlane;

typedef struct UngrainFrame {
    size_t struct_size;
    /* In the format's order. If all but the first are left zero, they follow it in its memory, as in V4L2. */
    UngrainPlane planes[3];
    int memory;        /* UNGRAIN_MEMORY_* */
    int format;        /* UNGRAIN_FORMAT_* */
    int width, height; /* From 2 to 16384. */

    /* ungrain_send() reads the rest, and ungrain_receive() fills it in from the frame that was sent. */
    int matrix, range, siting; /* For RGB, these describe the YUV that it is converted to. */
    int reserved;
    int64_t timestamp_ns;
    /* The camera's frame number, or 0 throughout. The history starts anew if it goes back, or if frames are
       missing for more than a second. */
    uint64_t sequence;
    /* Analogue gain and exposure time, or 0 if unknown. Noise profiles follow the gain, and the history
       starts anew when their product jumps. */
    double gain, exposure_us;
    uint64_t tag; /* Yours. The library only hands it back. */
} UngrainFrame;

typedef struct UngrainOutput {
    size_t struct_size;
    size_t bytes; /* Of one frame in NV12 or I420 without padding. */
    int width, height;
    size_t delay; /* How many frames late the output is. */
} UngrainOutput;

/* The strings and arrays belong to the context, and last until the next call on it. */
typedef struct UngrainStats {
    size_t struct_size;
    const char* device;
    const char* route;   /* How the last frame reached the device, and why. */
    const char* warning; /* What the driver last refused and the library worked around, or "". */
    size_t copies;       /* How often that frame was copied on its way in. */
    /* With `time_stages`: the mean time a frame of each stage, since the chain was last built. The ids
       "noise" and "copy" are the chain's own work. */
    size_t stage_count;
    const char* const* stage_ids;
    const double* stage_ms;
    /* The last input's noise in code values, where luma is 16, 48 and so on to 240. All 0 if no stage has a
       strength in sigma. */
    float luma_sigma[8], chroma_sigma[8];
    uint64_t frames; /* Received since ungrain_open(). */
    double frame_ms; /* The time in ungrain_send() and ungrain_receive() for the last one, less compiling. */
} UngrainStats;

/* As "0.2.0". */
const char* ungrain_version(void);

/* The cause and cure of this thread's last error. The text lasts until its next error. */
const char* ungrain_error(void);

/* Reads the configuration and opens the device. `settings` may be NULL. After an error, `*context` is NULL.
   Of a daemon's configuration, it uses `chain`, `noise`, `device` and `route`. */
int ungrain_open(UngrainContext** context, const UngrainSettings* settings);

/* Frees the context and drops the frames in it. NULL is allowed. */
void ungrain_close(UngrainContext* context);

/* Tells what will come out for frames of this size that are sent from now on. It compiles nothing. */
int ungrain_describe(const UngrainContext* context, int width, int height, UngrainOutput* output);

/* Compiles and allocates for such frames, which can take seconds. Otherwise the first ungrain_send() does.
   It returns UNGRAIN_AGAIN as ungrain_send() does. */
int ungrain_prepare(UngrainContext* context, int format, int width, int height);

/* Takes in a frame. With UNGRAIN_MEMORY_HOST, the memory is yours again at once. Any other must stay
   unchanged until the next ungrain_receive() has returned UNGRAIN_OK or UNGRAIN_AGAIN, and cannot be received
   into. If you receive into UNGRAIN_MEMORY_HOST, the device starts at once, so do your own work between the
   two calls.

   UNGRAIN_AGAIN means that earlier frames must come out first: receive all that there are, and send this one
   again. That happens if a receive was left out, or if a chain with a delay has to be rebuilt for a new size
   or setting. It is not an error code, so test for it.

   A size that the configuration's crop does not fit gives UNGRAIN_ERROR_CONFIG. */
int ungrain_send(UngrainContext* context, const UngrainFrame* frame);

/* Tells the size of the frame that is ready to receive, or returns UNGRAIN_AGAIN if none is. */
int ungrain_peek(const UngrainContext* context, UngrainOutput* output);

/* Writes the oldest frame into the planes that `frame` names, and waits until it is there. Set the format,
   and the size that ungrain_peek() gives. Returns UNGRAIN_AGAIN if none is ready.

   In host memory, bytes outside the picture are left alone. In a dma-buf they may be overwritten. */
int ungrain_receive(UngrainContext* context, UngrainFrame* frame);

/* Makes the frames that a delay holds back ready to receive. Sending may go on once they are out. */
int ungrain_drain(UngrainContext* context);

/* For a seek or a new scene: drops the frames in the chain, forgets the history and lets go of all dma-bufs.
 */
int ungrain_reset(UngrainContext* context);

/* Changes `chain`, `noise` or a stage as `--set` does: "dct.luma=1.2 sigma; edge.enabled=false". Semicolons
   or newlines separate the settings. Either all take effect or none does, at the latest with the next frame
   that is sent. Integers and choices compile kernels; other values do not. */
int ungrain_set(UngrainContext* context, const char* settings);

/* Waits for the device, and fills in `stats`. */
int ungrain_get_stats(UngrainContext* context, UngrainStats* stats);

#ifdef __cplusplus
}
#endif

#endif
