from review_agent.rule import Comparison, Event, FlowRule, Mend, Pass, Severity, Source, Store, facts, label_of, words

from .credentials.values import is_a_keyword
from .purposes import GATES, PASSWORDS, REPEATS, is_a_secret


class TimingUnsafeComparison(FlowRule):
    """`==` stops at the first byte that differs, so its time tells an attacker how much of a guess was right, and a
    token or signature can be found piece by piece.
    """

    id = "timing-unsafe-comparison"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (208,)
    summary = "A secret is compared in a way that leaks timing"
    advice = "Use `hmac.compare_digest`."
    fires = (
        """
        def signed_in(user, api_token):
            return user["api_token"] == api_token  # fires
        """,
        """
        import hmac

        def is_genuine(key, body, given):
            return hmac.new(key, body, "sha256").hexdigest() == given  # fires
        """,
    )
    silent = (
        """
        import hmac

        def signed_in(user, api_token, token, password, password_confirmation):
            if token == "(" or password != password_confirmation:
                return False
            return hmac.compare_digest(user["api_token"], api_token)
        """,
    )

    def check(self, run: Pass) -> None:
        for event in run.events(Comparison):
            names = [words(label_of(side)) for side in event.operation.sides]
            if _holds_a_secret(event, names) and _holds_a_guess(event) and not event.place.is_handed_on():
                message = f"`{event.place.code()}` compares a secret in a way that leaks timing"
                assumption = "" if event.value.is_remote else "One side is taken to be a stranger's guess."
                mend = Mend("compare-digest", event.place.site()) if event.operation.is_equality else None
                run.report(event, message, assumption=assumption, doubt=_doubt(run, event, names), mend=mend)


def _holds_a_secret(event: Event[Comparison], names: list[list[str]]) -> bool:
    if not event.operation.is_equality:
        return event.operation.is_search and all(map(is_a_secret, names))
    if any(macs := [bool(value.marks("mac")) for value in event.value.contents()]):
        return not all(macs)  # Keying both sides hides how much of a guess was right.
    # "Token" and "signature" have other meanings, so they need a sign that someone is being let in.
    endings = ("token", "signature", "sig") if event.value.is_remote or event.function_words & GATES else ()
    return any(is_a_secret(parts) or (parts and parts[-1] in endings) for parts in names)


def _holds_a_guess(event: Event[Comparison]) -> bool:
    """Not a keyword, a signed token, a value beside itself, or two fields of one request."""
    (first, second), data = event.value.contents(), event.value.data()
    is_echo = first.data() and second.data() and all(it.is_remote for it in data) and not event.value.marks("mac")
    is_itself = {it.key for it in first.data()} == {it.key for it in second.data()}
    is_signed = any(facts.SIGNED in origin.facts for origin in data)
    return not (is_a_keyword(first) or is_a_keyword(second) or is_echo or is_itself or is_signed)


def _doubt(run: Pass, event: Event[Comparison], names: list[list[str]]) -> str:
    given = {it.key for it in event.value.data() if it.is_remote or (it.source is Source.PARAMETER and not it.path)}
    is_a_gate = event.value.marks("mac") or event.function_words & {*GATES, "check", "validate"}
    stores = [it for it in run.events(Store) if any(test.shows_a_difference(event.place) for test in it.conditions)]
    if any(origin.key in given for store in stores for origin in store.value.origins):
        return "The value is stored where it differs, so the test only notices a change."
    is_typed_twice = len(given) > 1 and not is_a_gate and all(map(PASSWORDS.intersection, names))
    if is_typed_twice or REPEATS & {*names[0], *names[1]}:
        return "Both sides look like what one person has typed."
    return "" if given or is_a_gate else "Neither side is seen to come from outside."
