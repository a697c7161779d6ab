#include <gmock/gmock.h>

#include "tests/support/jpeg.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;

class MjpegPrograms : public Tool {
protected:
    MjpegPrograms()
    {
        scratch.write("good.mjpeg", make_jpeg(kSize, 0) + make_jpeg(kSize, 2));
        scratch.write("in.mjpeg", without_tables(make_jpeg(kSize, 0)) + make_jpeg(kSize, 1).substr(0, 700) +
                                      make_jpeg(kSize, 2));
    }
};

TEST_F(MjpegPrograms, TheToolAndTheFileSourceSkipAndCountTheSameFrame)
{
    ASSERT_EQ(run("ungrain replay good.mjpeg -c copy.yaml -o good.y4m"), 0) << err;
    EXPECT_THAT(scratch.read("good.y4m"), HasSubstr("XCOLORRANGE=FULL"));
    ASSERT_EQ(run("cat in.mjpeg | ungrain replay - --format mjpeg -c copy.yaml -o - | cmp - good.y4m"), 0);
    EXPECT_THAT(err, HasSubstr("skipped 1 damaged frame of standard input, first frame 2: it is cut off"));
    ASSERT_EQ(run("ungrain compare in.mjpeg good.y4m"), 0) << err;
    EXPECT_THAT(err, HasSubstr("skipped 1 damaged frame"));

    scratch.write("live.yaml", scratch.read("copy.yaml") + "\nsinks: [{type: file, path: live.y4m}]\n"
                                                           "source: {type: file, path: '-', format: mjpeg}");
    ASSERT_EQ(run("cat in.mjpeg | ungraind -c live.yaml && cmp live.y4m good.y4m"), 0) << err;
    EXPECT_THAT(err, HasSubstr("dropped 1 at the source"));
}

TEST_F(MjpegPrograms, TheStatusCountsTheDamageOfEveryPassOfALoop)
{
    scratch.write("live.yaml", scratch.read("copy.yaml") +
                                   "\nsinks: [{type: file, path: /dev/null}]\ncontrol: {socket: control}\n"
                                   "source: {type: file, path: in.mjpeg, loop: true, fps: 200}");
    EXPECT_EQ(run(R"(ungraind -c live.yaml & trap 'kill $!; wait' EXIT
                     for _ in $(seq 1200); do
                         ungrainctl --socket control status --prometheus |
                             grep -E '^ungrain_source_damaged_frames_total ([2-9]|[0-9]{2})' && exit
                         sleep 0.05
                     done; false)"),
              0)
        << err;
    EXPECT_EQ(err.find("damaged frame"), err.rfind("damaged frame"));
}

} // namespace
} // namespace ungrain::test
