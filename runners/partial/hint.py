"""After a kernel is refused: would `F:partial` run it? This costs one call of NumPy's, and no build."""

import contextlib

from pybench.runners.adapter import Adapter, Request
from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.failures import Unsupported
from pybench.runners.partial.lifting import request_for
from pybench.runners.partial.survey import Helper, survey

_MOST_SECONDS = 2.0
_WORTH_SAYING = 0.05  # of the kernel's time
_MOST_TRIED = 12


def with_hint(refusal: Unsupported, framework: str, adapter: Adapter, request: Request) -> Unsupported:
    # If only the compiler proper refuses the kernel, nothing short of a build can tell about a helper.
    with contextlib.suppress(Exception), room_to_recurse():
        if not request.as_written and not _translates(adapter, request):
            helpers = [each for each in survey(request, _MOST_SECONDS) if each.share >= _WORTH_SAYING]
            for helper in helpers[:_MOST_TRIED]:
                if _helper_translates(helper, adapter, request):
                    hint = f"Or use {framework}:partial, which compiles {helper.name} and not its callers"
                    return Unsupported(f"{str(refusal).rstrip('.')}. {hint}", refusal.log)
    return refusal


def _helper_translates(helper: Helper, adapter: Adapter, kernel: Request) -> bool:
    with contextlib.suppress(Exception):
        return _translates(adapter, request_for(helper, helper.example, kernel))
    return False


def _translates(adapter: Adapter, request: Request) -> bool:
    try:
        return adapter.translates(request)
    except Unsupported:
        return False
