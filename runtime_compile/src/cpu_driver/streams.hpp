#pragma once

#include "cpu_driver/state.hpp"

namespace cuglow::cpu {

/// Null and the other special handles name the current context's default stream.
Stream& find_stream(CUstream handle);

/// The work that must be done before the stream's next.
Ticket awaited_by(const Stream& stream);
bool is_idle(const Stream& stream);
void enqueue(Stream& stream, WorkQueue::Job job);
/// Runs `work` on this thread if the stream is idle, so that it never waits behind another stream's kernel.
/// Either way it runs without the mutex.
void run_in_order(Stream& stream, std::function<void()> work);

/// Waits for that work, and then fails if a kernel up to it has faulted. Each fault is returned once.
void synchronize(const Context& context, Ticket ticket);
/// For a fault that the host could not pass on: the next synchronisation returns it again.
void return_fault_again(const SharedReport& report);

}  // namespace cuglow::cpu
