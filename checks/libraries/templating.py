"""Template engines."""

from __future__ import annotations

import re

from review_agent.rule.tables import (
    HOLE,
    NOTHING,
    Call,
    Destination,
    Frame,
    Library,
    Sink,
    Source,
    Value,
    constant,
    facts,
    knowing,
    origins_of,
    render,
    variables_in,
)

_LOADS = "jinja2.Environment.{get_template,select_template,get_or_select_template,from_string}"
_PAGE = re.compile(r"\.html?(?:\.j2|\.jinja2?)?$|<(?:html|body|div|p|h1)[ >]")
_SANDBOX = "Pass the text as a variable of a fixed template. If users must write templates, use `SandboxedEnvironment`."
_ESCAPES = ".escapes"
_FILE = "template.File"
_NOT_ESCAPED = (".j2", ".jinja", ".jinja2")
_CHOOSES_ESCAPING = ("autoescape", "select_jinja_autoescape")


def _leaves_escaping_off(call: Call) -> bool:
    return call.constant(None, "autoescape", default=False) is False


def _environment(frame: Frame, call: Call) -> Value | None:
    return (
        frame.unknown(call.node, "unescaped", Source.MARK)._replace(type=call.name)
        if _leaves_escaping_off(call)
        else None
    )


def _loads(call: Call) -> str:
    """What kind of template an environment is asked for. Empty if that is not known."""
    if ((call.receiver or NOTHING).items or {}).get(".autoescape", constant(False)).constant is not False:
        return "text"  # Escaping has been switched on since.
    texts = [it.text for it in call.first.contents() or [call.first]]
    return "page" if any(map(_PAGE.search, texts)) else "text" if all(it and it[-1] != HOLE for it in texts) else ""


def _template(frame: Frame, call: Call) -> Value:
    return Value(type="jinja2.Template").with_item(_ESCAPES, Value(constant=not _leaves_escaping_off(call)))


def _loaded(frame: Frame, call: Call) -> Value:
    return Value(type=_FILE).with_item(".name", call.first)


def _variables(call: Call) -> dict[str, Value]:
    return variables_in(call.argument(0, "context")) | dict(call.keywords)


def _render_file(frame: Frame, call: Call) -> Value:
    """An environment that does not escape is one defect, which is reported where it is made."""
    name = ((call.receiver or NOTHING).items or {}).get(".name", NOTHING)
    render(frame, call.node, name, _variables(call), is_sent=False)
    return Value(knowing(origins_of(call.inputs()), frozenset({"html", facts.INDIRECT})), "str")


def _renders(frame: Frame, call: Call) -> None:
    """The name comes first or after the request, and the context is the next dictionary."""
    named = (it for it in call.arguments[:2] if it.text or it.type in ("list", "tuple"))
    name = call.argument(None, "template_name", "template", "name") or next(named, NOTHING)
    context = call.argument(None, "context") or next((it for it in call.arguments if it.type == "dict"), None)
    render(frame, call.node, name, variables_in(context), is_sent=not call.method.endswith("_string"))


def _renders_in_flask(frame: Frame, call: Call) -> None:
    """Flask escapes by the name's last suffix, unless the project sees to it."""
    name = call.argument(0, "template_name_or_list") or NOTHING
    is_left_alone = name.text.endswith(_NOT_ESCAPED) and not frame.project.holders(*_CHOOSES_ESCAPING)
    render(frame, call.node, name, call.keywords, escapes=not is_left_alone)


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
        Destination("page loaded", _LOADS, "self", lambda call: _loads(call) == "page"),
        Destination("text loaded", _LOADS, "self", lambda call: _loads(call) == "text"),
    ),
    calls={
        "jinja2.Environment": _environment,
        "jinja2.Template": _template,
        "{jinja2.Environment,django.template.loader}.{get_template,select_template}": _loaded,
        f"{_FILE}.{{render,render_async}}": _render_file,
        """django.shortcuts.{render,render_to_response} django.template.loader.render_to_string *.TemplateResponse
            django.template.response.{,Simple}TemplateResponse aiohttp_jinja2.render_{template,string}""": _renders,
        "flask.{render_template,stream_template}": _renders_in_flask,
        "jinja2.Template.render": _render,
        "markupsafe.Markup.{format,join}": _formatted_markup,
        "markupsafe.Markup.{striptags,unescape}": _made_plain,
    },
)
