#pragma once

#include <libcamera/version.h>

#define LIBCAMERA_AT_LEAST(major, minor)                                                                     \
    (LIBCAMERA_VERSION_MAJOR * 100 + LIBCAMERA_VERSION_MINOR >= (major)*100 + (minor))
