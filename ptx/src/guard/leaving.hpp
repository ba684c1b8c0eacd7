// How a thread leaves a kernel once the guard has stopped it or another. Mostly that is a bare `exit`, but
// two kinds of kernel need more.
//
// grid.sync() counts blocks in a word that belongs to the driver, and a grid that stops halfway leaves a
// count there for the next cooperative launch. So every thread that leaves clears the count. A block that has
// been counted leaves only that way or through a completed barrier, so the last change to the word leaves it
// clear.
//
// Touching the shared memory of a block that has exited is a fault. So in a module that reaches into other
// blocks of a cluster, a thread lingers before it leaves. Meanwhile the threads of the other blocks notice
// the stop: in their loops as always, and after each barrier, where they may have been waiting for that very
// thread.
#pragma once

#include "guard/plan.hpp"
#include "rewriting/code.hpp"

namespace cuglow::ptx::guarding {

/// Ends the thread.
Code leave(const ModulePlan& plan);
/// Ends it if that predicate register holds.
Code leave_if(const ModulePlan& plan, std::string_view predicate);

/// Whether the instruction leads to the shared memory of another block.
bool reaches_other_block(const Statement& statement);
/// Adds the hazard `resumption` after each barrier that waits.
void add_resumptions(FunctionPlan& function);
/// The check for that hazard.
Code leave_if_stopped(const ModulePlan& plan);

}  // namespace cuglow::ptx::guarding
