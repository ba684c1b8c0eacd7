// dangling_views.cmake compiles this file. The compiler must object to each line that ends in "dangles", and
// to no other.
#include <cuglow/arguments.hpp>
#include <cuglow/pitched_buffer.hpp>
#include <cuglow/pixels.hpp>

using namespace cuglow;

DeviceBuffer<int> numbers();
PitchedBuffer<Rgba8> picture();
PinnedBuffer<int> pinned();

void views_of_temporaries(DeviceSpan<int> span, PitchedSpan<Rgba8> rows) {
  DeviceSpan<int> whole = numbers();                   // dangles
  DeviceSpan<const int> constant = numbers();          // dangles
  auto part = numbers().subspan(0, 1);                 // dangles
  auto bytes = numbers().as<char>();                   // dangles
  PitchedSpan<int> packed{numbers(), 1, 1};            // dangles
  PitchedSpan<Rgba8> all_rows = picture();             // dangles
  PitchedSpan<const Rgba8> constant_rows = picture();  // dangles
  auto cropped = picture().crop({});                   // dangles
  auto flat = picture().span();                        // dangles
  auto mapped = pinned().on_device();                  // dangles
  span = numbers();                                    // dangles
  rows = picture();                                    // dangles
}

void sound_uses(const StreamRef& stream, const DeviceBuffer<int>& named, PitchedBuffer<Rgba8>& rows) {
  static_assert(std::is_trivially_copyable_v<DeviceSpan<int>> &&
                std::is_trivially_copyable_v<PitchedSpan<int>>);
  DeviceSpan<const int> view = named;
  view = named;
  view = {};
  view = named.subspan(0, 1).subspan(0, 1).as<int>();
  const DeviceSpan<int>& extended = numbers();
  Pixels pixels = rows;
  rows = picture();
  copy(stream, named, numbers());
  copy(stream, named, view);
  copy(stream, named, {named.address(), 1});
  copy(stream, rows, picture());
  to_vector(stream, numbers());
  to_vector(stream, picture());
  const PointerArgument<int*> argument{named};
}
