"""Hot-reloads a kernel against a PyTorch tensor, on PyTorch's own context and stream, and in its graph.

usage: python3 pytorch_host.py build/bin/libcuglow.so
"""
import ctypes as c
import pathlib
import sys
import tempfile
import time

import torch

INTEGER, POINTER = 0, 2  # cuglow_parameter_kind
KERNEL = """__global__ void step(float* x, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) x[i] = %s;
}"""


class Parameter(c.Structure):
    _fields_ = [("kind", c.c_int), ("size", c.c_size_t)]


class Shape(c.Structure):
    _fields_ = [("grid", c.c_uint * 3), ("block", c.c_uint * 3), ("shared_bytes", c.c_uint)]


class News(c.Structure):  # the start of cuglow_news
    _fields_ = [("text", c.c_char_p), ("outcome", c.c_int)]


lib = c.CDLL(sys.argv[1])
lib.cuglow_last_error.restype = c.c_char_p


def call(name, *arguments):
    if getattr(lib, "cuglow_" + name)(*arguments) != 0:
        raise RuntimeError(lib.cuglow_last_error().decode())


def make(name, *arguments):
    made = c.c_void_p()
    call(name, *arguments, c.byref(made))
    return made


def await_news(program):
    """A frame loop would poll once a frame, and go on."""
    news = c.POINTER(News)()
    while not news:
        time.sleep(0.01)
        call("program_poll", program, c.byref(news))
    while news:  # a quick draft comes first, then the optimised build
        print(news.contents.text.decode())
        call("program_wait", program, c.byref(news))


def launch(kernel, stream, tensor):
    shape = Shape()
    call("cover", c.c_int64(tensor.numel()), c.c_int64(1), c.c_int64(1), c.byref(shape))
    arguments = c.c_void_p(tensor.data_ptr()), c.c_int(tensor.numel())
    addresses = (c.c_void_p * 2)(*map(c.addressof, arguments))
    call("launch", kernel, stream, c.byref(shape), addresses, None, c.c_size_t(2))


with tempfile.TemporaryDirectory() as folder, torch.cuda.stream(torch.cuda.Stream()):
    x = torch.arange(1000, dtype=torch.float32, device="cuda")
    expected = x.clone()
    context = make("context_borrow", None)
    stream = make("stream_borrow", context, c.c_void_p(torch.cuda.current_stream().cuda_stream))

    file = pathlib.Path(folder, "step.cu")
    file.write_text(KERNEL % "x[i] + 1")
    program = make("program_create", context, bytes(file), None, None)
    parameters = (Parameter * 2)((POINTER, 8), (INTEGER, 4))
    kernel = make("program_kernel", program, b"step", parameters, c.c_size_t(2), 0)

    # The last save does not compile, so the one before it goes on running.
    for edit, effect in (None, lambda t: t + 1), ("x[i] * 2", lambda t: t * 2), ("oops", lambda t: t * 2):
        if edit:
            file.write_text(KERNEL % edit)
        await_news(program)
        launch(kernel, stream, x)
        expected = effect(expected)
        assert torch.equal(x, expected)

    # One graph, with an operation of PyTorch's after the kernel, is captured once and follows each save.
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        launch(kernel, stream, x)
        x.neg_()
    graph.instantiate()
    handles = c.c_void_p(graph.raw_cuda_graph()), c.c_void_p(graph.raw_cuda_graph_exec())
    followed = make("program_follow", program, *handles, stream)
    for step in 3, 4:
        file.write_text(KERNEL % f"x[i] - {step}")
        await_news(program)
        graph.replay()
        expected = step - expected
        assert torch.equal(x, expected)

    lib.cuglow_live_graph_destroy(followed)
    lib.cuglow_kernel_destroy(kernel)
    lib.cuglow_program_destroy(program)
    lib.cuglow_stream_destroy(stream)
    lib.cuglow_context_destroy(context)

torch.cuda.synchronize()
ones = torch.ones(64, 64, device="cuda")
assert (ones @ ones).sum().item() == 64**3
print("PyTorch still works, and x starts with", x[:3].tolist())
