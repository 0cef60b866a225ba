"""Libraries that run text as a program: expressions, imports by name, and templates that are not files."""

from __future__ import annotations

from review_agent.rule.tables import NOTHING, Call, Frame, Library, Sink, Value, concatenate, facts, made_safe

_SANDBOXES = "jinja2.sandbox.{,Immutable}SandboxedEnvironment"
_BY_NAME = "Choose from a dictionary of the modules or classes that are allowed."
_SANDBOX = "Use `jinja2.sandbox.SandboxedEnvironment` for templates that users write."


def _in_a_sandbox(call: Call) -> Value:
    """It is safe. Saying so shows the loss when a plain environment takes this one's place."""
    return made_safe(call.argument(0, "source") or NOTHING, facts.safe_for("template"))


def _filled(frame: Frame, call: Call) -> Value:
    """Mustache escapes for HTML, which protects no command or query."""
    values = [made_safe(it, frozenset({"html"})) for it in call.inputs()[1:]]
    filled = concatenate(frame, [call.first, *values], call.node)
    return Value(tuple(it._replace(built=it.built or frame.place(call.node)) for it in filled.origins), "str")


EXPRESSIONS = Library(
    modules="sympy numexpr importlib runpy",
    sinks=(
        Sink(
            "code",
            """sympy.{sympify,parse_expr,parsing.sympy_parser.parse_expr} numexpr.evaluate pandas.eval
            pandas.DataFrame.{eval,query} timeit.timeit {cProfile,profile,pdb}.run js2py.eval_js
            code.InteractiveConsole.{push,runsource,runcode} code.InteractiveInterpreter.runcode""",
            advice="This call evaluates its text as Python. Accept only what a strict pattern or a parser allows.",
            detail="remote only",
        ),
        Sink(
            "code",
            """importlib.import_module builtins.__import__ pydoc.locate pkgutil.resolve_name runpy.run_{module,path}
            {django.utils.module_loading,werkzeug.utils}.import_string""",
            advice=_BY_NAME,
            detail="import",
        ),
        Sink("path", "importlib.util.spec_from_file_location importlib.machinery.SourceFileLoader", "1 location path"),
    ),
    returns={"pandas.read_{csv,excel,json,parquet}": "pandas.DataFrame"},
)

TEMPLATE_TEXT = Library(
    modules="chevron pystache chameleon genshi",
    sinks=(
        Sink("template", f"{_SANDBOXES}.{{from_string,compile_expression}}", _in_a_sandbox),
        Sink(
            "template",
            """jinja2.Environment.compile_expression jinja2.nativetypes.{NativeTemplate,NativeEnvironment.from_string}
            {starlette,fastapi}.templating.Jinja2Templates.env.from_string""",
            "0 source",
            advice=_SANDBOX,
        ),
        Sink(
            "template",
            """flask.stream_template_string chameleon.PageTemplate genshi.template.{Markup,Text,NewText}Template
            Cheetah.Template.Template""",
            "0 source",
        ),
    ),
    calls={"{chevron,pystache}.render": _filled},
)
