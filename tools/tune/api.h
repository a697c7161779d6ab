#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/tune/document.h"
#include "tools/tune/live.h"
#include "tools/tune/renderer.h"

namespace ungrain::tune {

/// What does not change while the page is served. A daemon's source may, so it fills in only the budget.
struct Session {
    std::string clip;
    std::string reference; ///< Empty if there is none.
    ClipFormat format;
    int frames = 0;
    std::string device;
    std::optional<double> budget_ms; ///< Unset: the time between the clip's frames.
    std::string
        subject; ///< Names what is tuned, alike in every run, so that the browser finds its unsaved edits.
};

struct Reply {
    int status = 200;
    std::string type;
    std::string body;
};

/// The calls that the page makes, as docs/tuning.md lists them.
struct Api {
    Session session;
    Document& document;
    Renderer* renderer = nullptr; ///< One of these two gives the pictures.
    Live* live = nullptr;

    /// Takes a JSON object. Any thread may call it, and a failure is a reply too.
    Reply call(std::string_view name, const std::string& body) const;
};

} // namespace ungrain::tune
