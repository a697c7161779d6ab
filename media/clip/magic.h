#pragma once

#include <string_view>

namespace ungrain {

/// The name of a file's compressed format, by its first nine bytes, or nothing. With `named_raw`, signs that
/// the corner of a dark picture could show by chance do not count.
std::string_view compressed_format(std::string_view start, bool named_raw);

} // namespace ungrain
