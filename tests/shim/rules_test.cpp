// The shim must catch each breach, or the tests that it passes prove nothing.

#include "isp/opencl/buffer.h"
#include "isp/opencl/cl.h"
#include "tests/shim/fixture.h"

namespace ungrain::test {
namespace {

constexpr size_t kBytes = 4096;

/// Each death test runs in a new process, which leaves its scratch folder behind unless that goes first.
#define EXPECT_BREACH(statement, message)                                                                    \
    EXPECT_DEATH((std::filesystem::remove_all(scratch.path()), statement), "shim: breach: .*" message)

class ShimRules : public Shim {
protected:
    void SetUp() override
    {
        GTEST_FLAG_SET(death_test_style, "threadsafe");
        Shim::SetUp();
        if (IsSkipped() || HasFatalFailure())
            return;
        pose("khronos arm");
        device_ = std::make_unique<Device>();
    }

    const Imports& imports() const { return device_->impl().imports; }
    cl_context context() const { return device_->impl().context(); }
    cl_command_queue queue() const { return device_->queue().impl().handle(); }

    cl_mem import_khronos(int fd, cl_mem_flags flags = CL_MEM_READ_ONLY, size_t size = kBytes) const
    {
        const cl_ulong properties[] = {CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, static_cast<cl_ulong>(fd), 0};
        return imports().create(context(), properties, flags, size, nullptr, nullptr);
    }
    void hand_over(Imports::HandOver* function, cl_mem memory) const
    {
        function(queue(), 1, &memory, 0, nullptr, nullptr);
    }

    UniqueFd fd_ = make_memfd(kBytes);
    std::unique_ptr<Device> device_;
};

TEST_F(ShimRules, AnImportHasTheRightFlagsAndSize)
{
    EXPECT_BREACH(import_khronos(fd_.get(), CL_MEM_USE_HOST_PTR), "host pointer");
    EXPECT_BREACH(import_khronos(fd_.get(), CL_MEM_READ_ONLY, kBytes + 1), "size");
}

TEST_F(ShimRules, TheDescriptorBecomesTheDrivers)
{
    const cl::Buffer memory(import_khronos(fd_.get()));
    const int given = fd_.release();
    EXPECT_BREACH((::close(given), clReleaseMemObject(memory())), "has closed a descriptor");
}

TEST_F(ShimRules, EachAcquireHasOneRelease)
{
    const cl::Buffer memory(import_khronos(fd_.release()));
    EXPECT_BREACH(hand_over(imports().release, memory()), "a release without");
    hand_over(imports().acquire, memory());
    EXPECT_BREACH(hand_over(imports().acquire, memory()), "a second acquire");
    EXPECT_BREACH(clReleaseMemObject(memory()), "an acquire without");
    hand_over(imports().release, memory());
}

TEST_F(ShimRules, AKernelUsesOnlyWhatIsAcquired)
{
    const cl::Buffer memory(import_khronos(fd_.release()));
    cl::Program program(device_->impl().context, "kernel void k(global int* p) { *p = 0; }");
    ASSERT_EQ(program.build("-cl-std=CL1.2"), CL_SUCCESS);
    cl::Kernel kernel(program, "k");
    ASSERT_EQ(kernel.setArg(0, memory), CL_SUCCESS);
    EXPECT_BREACH(device_->queue().impl().handle.enqueueNDRangeKernel(kernel, {}, {1}), "a use without");
}

TEST_F(ShimRules, AnArmImportIsForKernelsOnly)
{
    Buffer buffer(*device_, fd_.get(), kBytes, Route::Arm, true);
    uint8_t bytes[4] = {};
    EXPECT_BREACH(buffer.write(bytes), "a transfer");
    EXPECT_BREACH(buffer.read(bytes), "a transfer");
    EXPECT_BREACH(clEnqueueMapBuffer(queue(), buffer.handle(), CL_TRUE, CL_MAP_READ, 0, 4, 0, nullptr,
                                     nullptr, nullptr),
                  "a transfer");
}

} // namespace
} // namespace ungrain::test
