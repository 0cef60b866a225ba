from review_agent.rule import InjectionRule, Mend, Serialising, Severity, Source, Taint, facts


class UnsafeDeserialisation(InjectionRule):
    """Pickle, its relatives and YAML's full loaders call whatever the data names, so loading is running. Whoever can
    supply or alter the bytes can run code.
    """

    id = "unsafe-deserialisation"
    severity = Severity.CRITICAL
    cwe = (502,)
    summary = "Untrusted data is given to a loader that can run code"
    advice = "Use a format that holds only data, such as JSON."
    aliases = ("S301", "B301", "S302", "B302", "S506", "B506", "S614", "B614", "S403", "B403")
    sink = "deserialise"
    target = "a loader that can run code"
    action = "it is loaded"
    fires = (
        """
        import pickle
        from flask import request

        def resume():
            pickle.loads(request.get_data())  # fires
        """,
        """
        import yaml

        def read(stream):
            return yaml.load(stream, Loader=yaml.Loader)  # fires
        """,
    )
    silent = (
        """
        import pickle
        import torch
        import yaml

        def read(stream, path, thing):
            yaml.load(stream, Loader=yaml.SafeLoader)
            torch.load(path, weights_only=True)
            return pickle.loads(pickle.dumps(thing))
        """,
    )

    def reports_unknown(self, taint: Taint) -> bool:
        return not taint.has(facts.OWN_FILE) and taint.detail != "remote only"

    def doubt_if_unknown(self, taint: Taint) -> str:
        if taint.origin.source is Source.REPLY or taint.detail == "yaml":
            return ""
        if any(it.value.origins == taint.event.value.origins for it in taint.run.sinks("restricted-load")):
            return "The same file is also loaded in the restricted way, so this is probably a fallback."
        if taint.detail == "store" or (taint.detail == "path" and taint.is_own_field):
            return "The file is a store that the program keeps."
        is_own = not taint.has(facts.GIVEN_FILE) and taint.run.fact(Serialising).occurs_in(taint.event.place.module)
        return "The module also writes such data, so it probably reads back its own." if is_own else ""

    def mend(self, taint: Taint) -> Mend | None:
        return Mend("safe-yaml", taint.event.place.site()) if taint.detail == "yaml" else None
