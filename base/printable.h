#pragma once

#include <string>
#include <string_view>

namespace ungrain {

/// `text` as one line of UTF-8 that cannot steer a terminal. Other bytes are spelt out, as \n or \x1b.
std::string printable(std::string_view text);

/// The same for a message, which may go on in lines that are indented by two spaces. What a line that ends in
/// "said:" quotes, such as a compiler's log, is indented so. Any other line break is taken to be a name's.
std::string printable_message(std::string_view text);

} // namespace ungrain
