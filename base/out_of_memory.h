#pragma once

namespace ungrain {

/// Makes a lack of memory an error that says so, and exit status 1 where it cannot be caught, as on a
/// driver's own thread. `prefix` starts that last message. For a program's main(), not for a library.
void report_lack_of_memory(const char* prefix);

} // namespace ungrain
