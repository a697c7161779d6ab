#pragma once

#include <dlfcn.h>
#include <sys/mman.h>

#include <vector>

#include "base/unique_fd.h"
#include "isp/opencl/device.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {

/// Makes the shim the only OpenCL driver, of this process and of the programs that it runs.
class Shim : public Tool {
protected:
    void SetUp() override
    {
        if (!::dlopen("libpocl.so.2", RTLD_LAZY))
            GTEST_SKIP() << "the shim needs PoCL: install pocl-opencl-icd";
        // Khronos's loader takes only a folder, and adds the drivers that another variable names.
        scratch.write("shim.icd", UNGRAIN_SHIM_PATH "\n");
        ::setenv("OCL_ICD_VENDORS", (scratch.path() + "/").c_str(), 1);
        ::unsetenv("OCL_ICD_FILENAMES");
        ::setenv("UNGRAIN_SHIM_LOG", scratch.path("events").c_str(), 1);
        pose("no_device");
        ASSERT_TRUE(Device::list().empty()) << "the loader took another driver";
        pose("");
        ASSERT_FALSE(Device::list().empty()) << "the loader did not take the shim";
    }

    /// See shim.h for the words.
    static void pose(const std::string& words) { ::setenv("UNGRAIN_SHIM", words.c_str(), 1); }

    /// What the shim has noted since the last call.
    std::vector<std::string> events() const
    {
        std::istringstream text(scratch.read("events"));
        scratch.write("events", "");
        std::vector<std::string> lines;
        for (std::string line; std::getline(text, line);)
            lines.push_back(line);
        return lines;
    }

    /// Stands in for a dma-buf.
    static UniqueFd make_memfd(size_t size)
    {
        UniqueFd fd(::memfd_create("frame", MFD_CLOEXEC));
        EXPECT_EQ(::ftruncate(fd.get(), static_cast<off_t>(size)), 0);
        return fd;
    }
};

} // namespace ungrain::test
