import ast

from review_agent.rule import FlowRule, Pass, Place, Severity, dotted, labels_in

from ..libraries.signatures import grants_nothing


class UnverifiedToken(FlowRule):
    """Anyone can write a JWT with any claims. Only its signature says that they are true.

    Peeking at a token in a function that goes on to verify it, to choose a key for example, is not reported.
    """

    id = "jwt-not-verified"
    category = "security"
    severity = Severity.HIGH
    cwe = (347,)
    summary = "A JWT's claims are read without checking its signature"
    advice = "Decode it with the issuer's key and a fixed list of `algorithms`."
    fires = (
        """
        import jwt

        def user_of(token):
            return jwt.decode(token, options={"verify_signature": False})["sub"]  # fires
        """,
    )
    silent = (
        """
        import jwt

        def user_of(token, keys):
            issuer = jwt.decode(token, options={"verify_signature": False})["iss"]
            return jwt.decode(token, keys[issuer], algorithms=["RS256"])["sub"]
        """,
    )

    def check(self, run: Pass) -> None:
        for event in () if run.sinks("jwt-verified") else run.sinks("jwt"):
            is_a_peek = event.function and grants_nothing(_claims_read(event.place))
            doubt = "It reads only claims that grant nothing." if is_a_peek else ""
            if (callers := run.callers(event.entry.function)) and all(it.sinks("jwt-verified") for it in callers):
                doubt = "Its callers verify a token too."
            run.report(event, "The token's signature is not verified", doubt=doubt)


def _claims_read(decoding: Place) -> list[str]:
    """The keys that are read from its result. If that is used whole, every label in the function may be one."""
    statement = decoding.parents()[0]
    name = dotted(statement.targets[0]) if isinstance(statement, ast.Assign) else ""
    loads = (it for it in ast.walk(decoding.block) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Load))
    keys = [_key_at(Place(decoding.module, it)) for it in loads if it.id == name]
    return keys if keys and all(keys) else labels_in(decoding.block)


def _key_at(use: Place) -> str:
    """`iss` for `claims["iss"]` and for `claims.get("iss")`."""
    match use.parents()[:2]:
        case [ast.Subscript(slice=ast.Constant(str(key))), _]:
            return key
        case [ast.Attribute(attr="get"), ast.Call(args=[ast.Constant(str(key)), *_])]:
            return key
    return ""
