#include <cstddef>
#include <cstdint>

#include "exercise_scanner.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cuglow::source::exercise_scanner({data, data + size});
  return 0;
}
