#pragma once

#include <string_view>

namespace ungrain {

/// Whether a file is compressed video or a compressed picture, by its first nine bytes. With `named_raw`,
/// signs that the corner of a dark picture could show by chance do not count.
bool is_compressed(std::string_view start, bool named_raw);

} // namespace ungrain
