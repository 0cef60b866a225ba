from __future__ import annotations

import ast
from collections.abc import Sequence

from review_agent.rule import (
    Define,
    FlowRule,
    Function,
    ModelForm,
    ModelForms,
    Origin,
    Ownership,
    Pass,
    Place,
    Severity,
    Source,
    facts,
    labels_in,
    words,
)

from .purposes import is_a_password_hash

_TRACEBACKS = tuple(f"traceback.format_{name}" for name in ("exc", "exception", "tb", "stack"))
_FOR_ADMINISTRATORS = "Only administrators reach the route."
_VIEW = """
    import traceback
    from flask import Flask, jsonify

    app = Flask(__name__)

    @app.errorhandler(Exception)
    def failed(error):
        %s
    """


class RevealingResponse(FlowRule):
    """A traceback shows paths, versions and often data to whoever can make the route fail. A password's hash can be
    guessed at offline, with no limit on attempts.
    """

    id = "revealing-response"
    category = "security"
    severity = Severity.HIGH
    cwe = (200, 209)
    summary = "A password's hash or a traceback is sent to the client"
    advice = "Leave the hash out of what is sent. Log a traceback, and answer with a fixed message."
    fires = (_VIEW % "return jsonify(error=traceback.format_exc()), 500  # fires",)
    silent = (_VIEW % 'app.logger.error(traceback.format_exc())\n        return jsonify(error="Sorry"), 500',)

    def check(self, run: Pass) -> None:
        sent = {
            origin.key: (origin, event.place, [it.place.node for it in event.conditions])
            for event in run.destinations("answered")
            for part in event.value.contents()
            for origin in part.data()
        }
        for event in run.events(Define):
            view = event.place.module.definitions[event.place.node]
            if isinstance(view, Function) and event.operation.handler:
                for origin in run.result_of(view).data():
                    sent.setdefault(origin.key, (origin, origin.place, []))
            elif form := run.fact(ModelForms).at(event.place):
                self._check_serializer(run, form)
        for origin, place, tests in sent.values():
            self._check_origin(run, origin, place, tests)

    def _check_origin(self, run: Pass, origin: Origin, place: Place, tests: Sequence[ast.AST]) -> None:
        made, column = origin.place.node, "".join(origin.path[-1:])
        if isinstance(made, ast.Call) and run.library_name(origin.place, made.func) in _TRACEBACKS:
            message, severity, cwe = "A traceback is sent to the client", Severity.MEDIUM, 209
        elif facts.INDIRECT in origin.facts or origin.facts >= facts.HARMLESS or origin.source is Source.REQUEST:
            return
        elif is_a_password_hash(words(column)) or (column == "password" and origin.source is Source.PRINCIPAL):
            message, severity, cwe = f"The password's hash, `{column}`, is sent to the client", Severity.HIGH, 200
        else:
            return
        tests = [*tests, *(it.test for it in origin.place.parents() if isinstance(it, ast.If | ast.IfExp))]
        if any("debug" in words(label) for test in tests for label in labels_in(test)):
            doubt = "It depends on a debug switch."
        else:
            is_guarded = place.function and run.fact(Ownership).is_for_administrators(place.function)
            doubt = _FOR_ADMINISTRATORS if is_guarded else ""
        trace = [*origin.steps("it comes from here"), place.step("it is sent")]
        run.report(place.site(), message, severity=severity, cwe=(cwe,), trace=trace, doubt=doubt)

    def _check_serializer(self, run: Pass, form: ModelForm) -> None:
        for field in (it for it in form.fields if it.is_shown):
            if is_a_password_hash(words(field.name)) or (field.name == "password" and form.is_of_users):
                views = [view for view, _ in run.fact(ModelForms).users(form) or ()]
                # A function may only validate with it, where a generic view always answers with it.
                is_sent = any(not isinstance(it, Function) for it in views) or not field.is_listed
                doubt = "" if is_sent else "It may be used for input only."
                if views and all(map(run.fact(Ownership).is_for_administrators, views)):
                    doubt = _FOR_ADMINISTRATORS
                run.report(
                    form.place.site(), f"`{form.class_.name}` sends the password's hash", cwe=(200,), doubt=doubt
                )
