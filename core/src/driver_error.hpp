#pragma once

#include <cuda.h>
#include <cuglow/detail/cpu_driver.hpp>
#include <cuglow/error.hpp>

#include <string>

namespace cuglow::detail {

/// Such as "CUDA_ERROR_INVALID_VALUE 1".
std::string result_name(CUresult result);

/// Why cuInit failed. Whatever the result, this machine cannot run CUDA.
Error start_up_error(CUresult result);

/// The driver lacks an entry point of the table.
Error missing_call_error(const char* call);

/// Why this thread's last call to the CPU's driver failed, in that driver's words if it gave any.
Error cpu_error(const CpuDriver& cpu, CUresult result, const char* call);

}  // namespace cuglow::detail
