#include "viewer/cpu_picture.hpp"

#include <cuglow/mapping.hpp>

#include <thread>

namespace cuglow::viewer {

bool CpuPicture::resize(Size size) {
  if (size == size_) return false;
  stream_.synchronize();
  pixels_ = {stream_.context(), size.area()};
  size_ = size;
  return true;
}

bool CpuPicture::wait(std::chrono::duration<double> patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // CUDA has no wait with a time limit.
  while (!stream_.idle()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return true;
}

void CpuPicture::copy_to(Canvas& canvas) const {
  canvas.resize(size_);
  Mapping mapped{stream_, canvas.buffer()};
  copy(stream_, mapped.span<Rgba8>(canvas.buffer()), pixels_);
  mapped.unmap();
}

void CpuPicture::copy_to(std::span<Rgba8> pixels) const {
  download(stream_, pixels, this->pixels());
  stream_.synchronize();
}

}  // namespace cuglow::viewer
