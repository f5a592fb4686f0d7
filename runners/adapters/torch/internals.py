"""Starts PyTorch. All that pybench takes from its private modules, which may change in any release."""

import os
from pathlib import Path
from typing import Any
from unittest import mock

from pybench.runners.adapter import Request
from pybench.runners.adapters.reporting import first_line
from pybench.runners.failures import Unavailable

_INSTALL = "Run: pip install torch. On Python 3.11, do so after installing pybench, and ignore pip's warning"


def start(request: Request, cache: Path | None = None) -> Any:
    """Kernels go to `cache`. Headers and tests of the processor, some 15 s of work, serve all builds."""
    (shared := request.toolchain_folder / "torch").mkdir(parents=True, exist_ok=True)
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(shared)
    try:
        with mock.patch("tempfile.tempdir", str(shared)):  # the place of the headers is fixed on import
            import torch._inductor.codecache
    except Exception as error:
        raise Unavailable(f"torch: it cannot be imported ({first_line(error)}). {_INSTALL}") from error
    has_gpu = request.platform in ("gpu", "cuda") and request.device_index < torch.cuda.device_count()
    if not has_gpu and (request.platform, request.device_index) != ("cpu", 0):
        device = f"{request.platform}:{request.device_index}"
        raise Unavailable(f"torch has no device {device}. Install a build for it, or choose another --device")
    torch.set_num_threads(request.threads)
    torch._inductor.config.compile_threads = 1  # a pool of processes would outlive the build
    if not request.options.get("eager"):
        torch._inductor.cpu_vec_isa.pick_vec_isa()
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(cache or shared)
    return torch


def compile_graph(graph: Any, inputs: list[Any], back_end: str) -> Any:
    import torch._dynamo

    return torch._dynamo.lookup_backend(back_end)(graph, inputs)


def warm_up(request: Request) -> None:
    torch = start(request)
    if not request.options.get("eager"):
        torch.compile(lambda x: x * 2 + 1)(torch.ones(64))
