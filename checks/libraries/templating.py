"""Template engines."""

from __future__ import annotations

from review_agent.rule.tables import NOTHING, Call, Frame, Library, Sink, Value, facts, knowing, origins_of

_SANDBOX = "Pass the text as a variable of a fixed template. If users must write templates, use `SandboxedEnvironment`."
_ESCAPES = ".escapes"


def _leaves_escaping_off(call: Call) -> bool:
    return call.constant(None, "autoescape", default=False) is False


def _template(frame: Frame, call: Call) -> Value:
    return Value(type="jinja2.Template").with_item(_ESCAPES, Value(constant=not _leaves_escaping_off(call)))


def _render(frame: Frame, call: Call) -> Value:
    escapes = ((call.receiver or NOTHING).items or {}).get(_ESCAPES, NOTHING).constant is not False
    origins = origins_of(call.inputs())
    return Value(knowing(origins, frozenset({"html", facts.INDIRECT})) if escapes else origins, "str")


def _formatted_markup(frame: Frame, call: Call) -> Value:
    return Value(knowing(call.origins(), facts.safe_for("html")), "markupsafe.Markup")


def _made_plain(frame: Frame, call: Call) -> None:
    """`Markup(text).striptags()` gives plain text again."""
    frame.withdraw(getattr(call.node.func, "value", call.node), _MARKUP)


_MARKUP = Sink(
    "html",
    "markupsafe.Markup",
    advice='Let Markup do the formatting, which escapes: `Markup("<b>{}</b>").format(value)`.',
)
TEMPLATES = Library(
    modules="jinja2 mako markupsafe",
    aliases={
        "jinja2.environment": "jinja2",
        "{flask,jinja2}.Markup": "markupsafe.Markup",
        "{flask,jinja2}.escape": "markupsafe.escape",
    },
    sinks=(
        Sink(
            "template",
            "jinja2.Template jinja2.Environment.from_string flask.Flask.jinja_env.from_string",
            "0 source",
            advice=_SANDBOX,
        ),
        Sink("template", "mako.template.Template tornado.template.Template bottle.SimpleTemplate", "0 text"),
        _MARKUP,
        Sink("autoescape", "jinja2.Environment", "*", _leaves_escaping_off),
    ),
    calls={
        "jinja2.Template": _template,
        "jinja2.Template.render": _render,
        "markupsafe.Markup.{format,join}": _formatted_markup,
        "markupsafe.Markup.{striptags,unescape}": _made_plain,
    },
)
