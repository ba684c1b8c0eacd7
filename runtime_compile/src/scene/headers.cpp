#include <cuglow/scene.hpp>

#include <scene_header_texts.hpp>

namespace cuglow {

std::map<std::string, std::string> scene_headers() {
  std::map<std::string, std::string> headers;
  for (const auto& [name, text] : embedded::scene_header_texts) headers.emplace(name, text);
  return headers;
}

}  // namespace cuglow
