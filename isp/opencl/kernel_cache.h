#pragma once

#include <string>

namespace ungrain {

/// Gives PoCL a kernel cache that it can write and that holds no damaged file. PoCL trusts its cache: it
/// crashes on what a power cut leaves there, and compiles nothing if it cannot write. Other drivers check
/// their own.
///
/// This sets POCL_CACHE_DIR, so a program calls it before it starts a thread or looks for a device. Returns a
/// note for the user, which is empty if all was well.
std::string prepare_kernel_cache();

/// Stores a checksum beside each new file of that cache. A file without one is dropped at the next start.
void seal_kernel_cache();

} // namespace ungrain
