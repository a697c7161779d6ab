#include "tests/support/test_device.h"

#include <cstdlib>

namespace ungrain::test {

Device& device()
{
    // Never destroyed, because drivers may have shut down before static objects are.
    static Device* const shared = [] {
        const char* selector = std::getenv("UNGRAIN_TEST_DEVICE");
        return new Device(selector ? selector : "auto");
    }();
    return *shared;
}

} // namespace ungrain::test
