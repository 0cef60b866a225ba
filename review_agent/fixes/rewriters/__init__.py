"""One rewriter for each kind of mend. Each records its changes on the target, or raises `Declined`."""

from __future__ import annotations

from collections.abc import Callable

from review_agent.core.detection import MendKind
from review_agent.fixes.rewriters.async_sleep import await_sleep
from review_agent.fixes.rewriters.compare_digest import compare_in_constant_time
from review_agent.fixes.rewriters.keywords import add_tar_filter, add_timeout
from review_agent.fixes.rewriters.orm.eager_load import load_eagerly
from review_agent.fixes.rewriters.safe_yaml import load_safely
from review_agent.fixes.rewriters.secure_random import use_secrets
from review_agent.fixes.rewriters.sql.binding import bind_parameters
from review_agent.fixes.target import Target

REWRITERS: dict[MendKind, Callable[[Target], None]] = {
    "bind-sql": bind_parameters,
    "compare-digest": compare_in_constant_time,
    "safe-yaml": load_safely,
    "secure-random": use_secrets,
    "tar-filter": add_tar_filter,
    "eager-load": load_eagerly,
    "async-sleep": await_sleep,
    "request-timeout": add_timeout,
}
