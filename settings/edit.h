#pragma once

#include <string>
#include <string_view>

#include "isp/chain.h"

namespace ungrain {

/// The configuration `text`, called `name`, with these stages. Only what differs is written anew, so
/// all other keys, the layout and the comments stay. The result is checked to load as wanted. If the text is
/// laid out so that it would not, this throws an Error that says how to lay it out.
std::string with_stages(std::string_view text, std::string_view name, const std::vector<StageConfig>& stages);

} // namespace ungrain
