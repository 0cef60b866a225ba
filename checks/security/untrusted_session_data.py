import re

from review_agent.rule import HOLE, InjectionRule, Severity, Taint

_AUTHORITY = re.compile(
    r"(?i)(?:(?:user|account|tenant|email)(?:_?id|_?name)?|uid|roles?|admin|permissions?|logged_?in|verified|authenticated|price)$"
)


class UntrustedSessionData(InjectionRule):
    """Code that reads the session takes it for the server's own word. A visitor who can choose a key, or the value of
    one that says who they are or what they may do, can become someone else.
    """

    id = "untrusted-session-data"
    severity = Severity.HIGH
    cwe = (501,)
    summary = "Remote input is stored as trusted session state"
    advice = "Store what you have verified, such as the id of the user whose password matched."
    sink = "session"
    target = "the session"
    action = "it is stored in the session"
    fires = (
        """
        from flask import request, session

        def switch():
            session["user_id"] = request.form["user"]  # fires
        """,
    )
    silent = (
        """
        from flask import request, session

        def remember(users):
            session["user_id"] = users.authenticate(request.form["name"], request.form["password"]).id
            session["theme"] = request.form["theme"]
        """,
    )

    def applies(self, taint: Taint) -> bool:
        key = taint.event.operation.key
        return key is None or key == HOLE or bool(_AUTHORITY.search(key))
