#include "daemon/sinks/taps/tap_set.h"

#include <algorithm>

#include "base/error.h"
#include "daemon/sinks/taps/stream_tap.h"

namespace ungrain {

std::shared_ptr<Tap> TapSet::add(const Format& format, const TapRequest& request, UniqueFd& connection)
{
    constexpr int kMostTaps = 4;
    reap();
    // A second would reset the history behind the first one's back.
    if (request.kind == TapRequest::Kind::Recording && recordings() > 0)
        throw Error("a recording is under way already; wait for its end, or stop it");
    if (std::ranges::count_if(taps_, [](const auto& tap) { return !tap->stopped(); }) >= kMostTaps)
        throw Error("too many clients are waiting for frames; try again later");
    return taps_.emplace_back(make_tap(device_, format, request, std::move(connection)));
}

void TapSet::keep_only(const Format& format)
{
    if (std::exchange(format_, format) != format)
        stop("the source has changed its format");
}

void TapSet::reap()
{
    std::erase_if(taps_, [](const auto& tap) { return tap->stopped() && tap.use_count() == 1; });
}

void TapSet::stop(const std::string& why)
{
    for (const auto& tap : taps_)
        tap->stop(why);
}

bool TapSet::stopped() const
{
    return std::ranges::all_of(taps_, [](const auto& tap) { return tap->stopped(); });
}

int TapSet::recordings() const
{
    return static_cast<int>(std::ranges::count_if(taps_, [](const auto& tap) {
        return tap->kind() == TapRequest::Kind::Recording && tap->wants_more();
    }));
}

} // namespace ungrain
