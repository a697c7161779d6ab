#pragma once

#include "daemon/sinks/stream/gst/feed.h"

namespace ungrain::gst {

/// Its element's name.
const char* name_of(Streaming::Muxer muxer);

/// Ends the feed in a muxer, whose bytes go to Feed::take() and not to a file. So they are written as a file
/// sink's are, within the same limits.
void add_muxer(PipelineFeed& feed, Streaming::Muxer muxer);

} // namespace ungrain::gst
