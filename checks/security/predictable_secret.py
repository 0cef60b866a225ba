from review_agent.rule import Bind, Challenges, Event, FlowRule, Mend, Pass, Place, Severity, labels_in, words

from .purposes import MADE_UP, may_be_a_secret


class PredictableSecret(FlowRule):
    """The `random` module's next outputs can be worked out from earlier ones, and `uuid1` is a clock and a network
    address.

    They are reported only where the result is named as a secret, or is kept for a client to repeat, and not for
    sampling or jitter.
    """

    id = "predictable-secret"
    category = "security"
    severity = Severity.HIGH
    cwe = (338, 330)
    summary = "A secret is made with a predictable generator"
    advice = "Use `secrets.token_urlsafe()`, or `secrets.choice` for an alphabet of your own."
    aliases = ("S311", "B311")
    fires = (
        """
        import random
        import string

        def reset_token():
            return "".join(random.choice(string.ascii_letters) for _ in range(32))  # fires
        """,
    )
    silent = (
        """
        import random
        import secrets

        def retry(attempt):
            delay = random.uniform(0, 2**attempt)
            token = secrets.token_hex()
            return delay, token
        """,
    )

    def check(self, run: Pass) -> None:
        for event in run.events(Bind):
            # Picking one of several things makes nothing new, unless the picks are joined into text.
            is_joined = event.value.type in ("str", "bytes") or len(event.value.marks("picked")) > 1
            drawn = event.value.marks("predictable", "picked" if is_joined else "")
            name = event.operation.label
            if drawn and (may_be_a_secret(words(name)) or run.fact(Challenges).is_kept_by(event.place)):
                for made in [it.place for it in drawn if not any("salt" in each for each in run.names_for(it.place))]:
                    label, site = name.strip().partition(" ")[0], made.site()
                    message = f"`{label}` is made with `{made.code(40)}`, which can be predicted"
                    trace = [made.step("a predictable value is made"), event.place.step(f"it is used as `{label}`")]
                    doubt = _doubt(run, event, made)
                    run.report(site, message, trace=trace, doubt=doubt, mend=Mend("secure-random", site))


def _doubt(run: Pass, event: Event[Bind], made: Place) -> str:
    named = set(words(event.operation.label))
    if event.value.marks("unpredictable"):
        return "An unpredictable value goes into it too."
    if (named | event.function_words) & MADE_UP and not run.fact(Challenges).is_kept_by(event.place):
        return "It is named as made-up data."
    if "nonce" in named and not named & {"csp", "oidc", "session"} and not run.destinations("encrypted", of=made):
        return "It is not seen to reach a cipher, and other nonces only have to differ."
    has_a_range = event.value.type not in ("str", "bytes") and any(map(labels_in, getattr(made.node, "args", ())))
    return "A token that is a number in a given range is an index." if named == {"token"} and has_a_range else ""
