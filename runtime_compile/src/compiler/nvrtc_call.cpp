#include "nvrtc_call.hpp"

#include "brief_log.hpp"
#include "byte_ff.hpp"
#include "toolkit.hpp"
#include "worker/dispatch.hpp"

namespace cuglow::compiler {
namespace {

/// NVRTC writes a quote in a file's name as \", which ptxas takes for the end of the name.
std::string with_octal_quotes(std::string ptx) {
  for (std::size_t at = ptx.find("\t.file\t"); at < ptx.size(); at = ptx.find("\t.file\t", at)) {
    for (; at < ptx.size() && ptx[at] != '\n'; ++at) {
      if (ptx[at] == '\\' && ptx[++at] == '"') ptx.replace(at, 1, "042");
    }
  }
  return ptx;
}

}  // namespace

NvrtcOutput run_nvrtc(const NvrtcCall& call, const std::stop_token& stop) {
  NvrtcOutput output;
  if (has_byte_ff(call)) {
    const RespelledCall respelled{call};
    output = dispatch(nvrtc().files(), respelled.call(), stop);
    output.log = respelled.as_written(output.log);
  } else {
    output = dispatch(nvrtc().files(), call, stop);
  }
  if (!nvrtc().at_least(12, 1)) output.log = expand_brief_log(output.log, call);
  output.ptx = with_octal_quotes(std::move(output.ptx));
  return output;
}

}  // namespace cuglow::compiler
