from review_agent.rule import FlowRule, Pass, Severity, labels_in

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
            is_a_peek = event.function and grants_nothing(labels_in(event.function.node))
            doubt = "It reads only claims that grant nothing." if is_a_peek else ""
            if (callers := run.callers(event.entry.function)) and all(it.sinks("jwt-verified") for it in callers):
                doubt = "Its callers verify a token too."
            run.report(event, "The token's signature is not verified", doubt=doubt)
