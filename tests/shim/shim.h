#pragma once

// An OpenCL driver that is PoCL, but for what the words in $UNGRAIN_SHIM say. They are read at every call.
//
//   khronos, intel    offer cl_khr_external_memory, with and without the _dma_buf string
//   opaque_fd         offer it for another type of handle only
//   arm, old_arm      offer cl_arm_import_memory, with and without the consistency property
//   refuse_khronos, refuse_acquire, refuse_arm, refuse_host_pointer
//   opencl_1_2        state that version
//   separate          have memory of its own
//   mobile            be a GPU with 32 KiB of local memory, of the global type
//   late_gpu=FILE     be that GPU, if the file exists when the process starts
//   group=N           let kernels have N work-items, and advertise 1024
//   row=N             let a group be N work-items wide
//   true_group=N      refuse larger groups without having said so; registers=N does it as out of resources
//   local=N           state N bytes of local memory
//   kernel_local=N    state that each kernel needs N bytes of it, which PoCL does not always tell
//   busy=FILE         refuse as many launches of groups over 16 as the file has bytes, as out of resources
//   shadow            work on a copy of a host pointer's memory, as rusticl does on panfrost
//   intel_gpu         be Intel's GPU, and fail to pin a shared mapping when a buffer is read into it
//   slow_build=FILE   block in clBuildProgram() while the file exists
//   timing            note each launch as "timed" or "untimed", by its queue
//   queues            note each transfer, launch and barrier with its queue's number
//   no_profiling      refuse a queue with profiling
//   refuse_build      compile no program
//   aborted           say of every event that its command has failed
//   no_device         list none
//   decoy=FLAW        list a GPU first, which is old, unavailable or has no_compiler
//   hang=FILE         block in clFinish() while the file exists
//   fail=FILE         fail in clFinish() while it exists
//
// It notes imports and transfers in the file $UNGRAIN_SHIM_LOG. A breach of an extension's rules aborts.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <optional>
#include <string>

namespace shim {

/// PoCL's own functions.
extern cl_icd_dispatch pocl;

/// What follows "name=", or nothing at all for a bare word.
std::optional<std::string> option(const std::string& name);
void note(const std::string& event);
/// With the word "queues", notes the event and the queue's number. Queues count from 0 as they first appear.
void note_queue(const std::string& event, cl_command_queue queue);

void install_imports(cl_icd_dispatch& table);
/// Null unless it is a function of an extension on offer.
void* import_function(const std::string& name);
/// Aborts unless the imports among the kernel's arguments may be used.
void check_launch(cl_kernel kernel);

} // namespace shim
