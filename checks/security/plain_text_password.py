import ast

from review_agent.rule import Construct, Event, FlowRule, Models, Operation, Pass, Severity, Store, facts, words

from ..libraries.database_operations import Commit, Write
from ..libraries.rest_serializers import saves_password_as_given
from .purposes import PASSWORDS, PEOPLE


class PlainTextPassword(FlowRule):
    """One leaked backup or injection then gives away every user's password, for this site and for all the others where
    they use it.
    """

    id = "plain-text-password"
    category = "security"
    severity = Severity.HIGH
    cwe = (256, 312)
    summary = "A user's password is stored as it was typed"
    advice = (
        "Store only a slow hash of it: Django's `set_password`, Werkzeug's `generate_password_hash`, Argon2 or bcrypt."
    )
    fires = (
        """
        from flask import request

        def change_password(user, db):
            user.password = request.form["password"]  # fires
            db.session.commit()
        """,
        """
        from flask import request

        def register(cursor):
            cursor.execute("INSERT INTO users (password) VALUES (?)", (request.form["password"],))  # fires
        """,
    )
    silent = (
        """
        from flask import request
        from werkzeug.security import generate_password_hash

        def change_password(user, db):
            user.password = generate_password_hash(request.form["password"])
            db.session.commit()
        """,
    )

    def check(self, run: Pass) -> None:
        message = "The password is stored without hashing"
        hashed = "A password is also hashed here." if run.destinations("stretched") else ""
        for event in run.events(Store, Write, Construct):
            if saves_password_as_given(event):
                run.report(event, message, doubt=hashed)
            for origin in event.value.data():
                is_as_typed = origin.is_remote and not origin.facts >= facts.SINK_KINDS
                if is_as_typed and PASSWORDS.intersection(origin.words) and (owner := _owner(run, event)):
                    doubt = hashed if PEOPLE & set(owner) else "It may be for another service, which needs it as it is."
                    trace = [*origin.steps("the password is read"), event.place.step("it is stored")]
                    run.report(event, message, trace=trace, source=origin.place.site(), doubt=doubt)


def _owner(run: Pass, event: Event[Operation]) -> list[str]:
    """The words for whose password goes into a column as it is. Empty if none does."""
    columns = PASSWORDS.intersection(event.call.keywords if event.call else ())
    match event.operation:
        case Construct(model) if any(run.fact(Models).kind_of(model, name) == "text" for name in columns):
            hooks = map(run.of, run.fact(Models).hooks(model))
            return [] if any(hook.destinations("stretched") for hook in hooks) else words(model.name)
        case Write() if event.call and event.call.method in ("create", "update"):
            return ["user"] if columns else []
        case Write(None) if event.call and PASSWORDS.intersection(words(event.call.first.text)):
            return ["user"]
        case Store(ast.Attribute(ast.Name(owner) | ast.Attribute(attr=owner), name)) if name in PASSWORDS:
            return words(owner) if any([*run.destinations("saved"), *run.events(Write, Commit)]) else []
    return []
