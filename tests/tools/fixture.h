#pragma once

#include <sys/wait.h>

#include <gmock/gmock.h>

#include "isp/frame.h"
#include "tests/support/scratch.h"

namespace ungrain::test {

inline constexpr Size kSize{33, 19};
inline const size_t kFrameBytes = Layout::packed(PixelFormat::I420, kSize).bytes();
inline const std::string kHeader = "YUV4MPEG2 W33 H19 F25:1 Ip C420mpeg2 XCOLORRANGE=FULL\n";

/// More frames than replay's ring holds.
inline std::string make_clip(unsigned frames = 9)
{
    std::string clip = kHeader;
    for (unsigned seed = 0; seed < frames; ++seed)
        clip += "FRAME\n" + random_bytes(kFrameBytes, seed);
    return clip;
}

class Tool : public testing::Test {
protected:
    Tool()
    {
        scratch.write("in.y4m", make_clip());
        const char* selector = std::getenv("UNGRAIN_TEST_DEVICE");
        const std::string device = std::string("device: ") + (selector ? selector : "auto") + "\n";
        scratch.write("copy.yaml", device + "chain: []");
        scratch.write("edge.yaml", device + "chain: [edge: {threshold: 60}]");
    }

    /// Runs a shell command in the scratch folder. Returns its exit status.
    int run(const std::string& command)
    {
        const std::string line = "cd '" + scratch.path() +
                                 "' && PATH='" UNGRAIN_BIN_DIR
                                 "':$PATH && export XDG_STATE_HOME=$PWD/state RUNTIME_DIRECTORY=$PWD && { " +
                                 command + "\n} </dev/null >stdout 2>stderr";
        const int status = std::system(line.c_str());
        out = scratch.read("stdout");
        err = scratch.read("stderr");
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

    Scratch scratch;
    std::string out;
    std::string err;
};

} // namespace ungrain::test
