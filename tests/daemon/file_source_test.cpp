#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/unique_fd.h"
#include "daemon/sources/sources.h"
#include "tests/support/eventually.h"
#include "tests/support/scratch.h"
#include "tests/support/test_device.h"

namespace ungrain::test {
namespace {

struct Listener final : SourceListener {
    void on_format(const Format&) override {}
    void on_waiting(const std::string&) override {}
    void on_frame(Lease<InputBuffer>, uint64_t) override {}
    void on_end(std::exception_ptr error) override { failed = error != nullptr; }

    std::atomic<bool> failed = false;
};

TEST(FileSource, StopsWhereverAPipeHasFallenSilent)
{
    const Scratch scratch;
    const std::string path = scratch / "fifo";
    ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
    const std::string clip = "YUV4MPEG2 W2 H2\nFRAME\nyyyyuvFRAME Ip\nyyyyuv";

    for (size_t length = 0; length <= clip.size(); ++length) {
        SCOPED_TRACE(clip.substr(0, length));
        Listener listener;
        const auto source = make_file_source(device(), {.path = path});
        // This closes first, so that a source that failed to stop can still be joined.
        const UniqueFd fifo(open(path.c_str(), O_RDWR | O_CLOEXEC));
        ASSERT_EQ(write(fifo.get(), clip.data(), length), static_cast<ssize_t>(length));
        source->open(listener);
        source->start();
        ASSERT_TRUE(eventually([&] {
            int unread = 0;
            return ioctl(fifo.get(), FIONREAD, &unread) == 0 && unread == 0;
        }));

        source->stop();
        ASSERT_TRUE(eventually([&] { return source->stopped(); }));
        EXPECT_FALSE(listener.failed);
    }
}

} // namespace
} // namespace ungrain::test
