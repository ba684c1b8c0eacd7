#include <cuglow/ptx/demangle.hpp>
#include <cuglow/ptx/summary.hpp>

int main() {
  const auto module = cuglow::ptx::parse(".version 8.0\n.target sm_75\n.entry _Z4idlev() { ret; }");
  const cuglow::ptx::ModuleSummary summary{module};
  return cuglow::ptx::demangle(module.kernels().at(0)->name) == "idle()" ? 0 : 1;
}
