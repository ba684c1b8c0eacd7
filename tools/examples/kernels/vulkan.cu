// Rings that spread from the middle of a Vulkan image. Row 0 is the top.
__global__ void paint(cudaSurfaceObject_t canvas, int width, int height, float time) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const float distance = hypotf(x - width / 2, y - height / 2);
  const float ring = 0.5f + 0.5f * cosf(0.12f * distance - 3.0f * time);
  const uchar4 colour = make_uchar4(255 * x / (width - 1), 255 * y / (height - 1), 255 * ring, 255);
  surf2Dwrite(colour, canvas, x * sizeof colour, y);
}
