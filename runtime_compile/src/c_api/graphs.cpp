#include <cuglow/c/graph.h>

#include "program.hpp"

using namespace cuglow;
using namespace cuglow::c_api;

struct cuglow_live_graph {
  LiveGraph object;
};

cuglow_status cuglow_program_follow(cuglow_program* program, void* graph, void* executable,
                                    const cuglow_stream* stream, cuglow_live_graph** followed) {
  return create(followed, [&] {
    const GraphRef handles{static_cast<CUgraph>(graph), static_cast<CUgraphExec>(executable)};
    return new cuglow_live_graph{CUGLOW_GIVEN(program)->object.follow(handles, CUGLOW_GIVEN(stream)->view)};
  });
}

cuglow_status cuglow_live_graph_launch(const cuglow_live_graph* followed) {
  return guarded([&] { CUGLOW_GIVEN(followed)->object.launch(); });
}

cuglow_status cuglow_program_before_replay(cuglow_program* program, const cuglow_stream* stream) {
  return guarded([&] { CUGLOW_GIVEN(program)->object.before_replay(CUGLOW_GIVEN(stream)->view); });
}

bool cuglow_live_graph_needs_capture(const cuglow_live_graph* followed) {
  return !followed || followed->object.needs_capture();
}

size_t cuglow_live_graph_nodes(const cuglow_live_graph* followed) {
  return followed ? followed->object.live_nodes() : 0;
}

void cuglow_live_graph_destroy(cuglow_live_graph* followed) { delete followed; }
