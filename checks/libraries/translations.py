"""A translated text is taken to be the text itself, with the same placeholders."""

from __future__ import annotations

from collections.abc import Callable

from review_agent.rule.tables import NO_CONSTANT, Call, Frame, Library, Value, percent_format

_MODULES = "{django.utils.translation,gettext,flask_babel,flask_babelex,flask_babelplus,quart_babel}"


def _translated(position: int) -> Callable[[Frame, Call], Value | None]:
    def model(frame: Frame, call: Call) -> Value | None:
        text = call.argument(position, "message", "singular", "string")
        if text is None:
            return None
        text = text._replace(type="str", constant=NO_CONSTANT)
        is_filled_in = call.keywords and "babel" in call.name
        return (
            percent_format(frame, text, Value(type="dict", items=dict(call.keywords.items())), call.node)
            if is_filled_in
            else text
        )

    return model


TRANSLATIONS = Library(
    modules="flask_babel flask_babelex flask_babelplus quart_babel",
    calls={
        f"{_MODULES}._ {_MODULES}.{{,u,lazy_}}{{,n}}gettext{{,_lazy}}": _translated(0),
        f"{_MODULES}.{{,lazy_}}{{,n}}pgettext{{,_lazy}}": _translated(1),
    },
)
