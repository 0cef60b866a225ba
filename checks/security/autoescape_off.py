from review_agent.rule import FlowRule, Pass, Severity


class AutoescapeOff(FlowRule):
    """Jinja2 escapes nothing unless it is told to, so any value in an HTML template can add a script to the page."""

    id = "autoescape-off"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (79,)
    summary = "HTML templates are rendered without autoescaping"
    advice = "Pass `autoescape=jinja2.select_autoescape()`."
    aliases = ("S701", "B701")
    fires = (
        """
        from jinja2 import Environment, FileSystemLoader

        def page(name):
            environment = Environment(loader=FileSystemLoader("templates"))  # fires
            return environment.get_template("page.html").render(name=name)
        """,
    )
    silent = (
        """
        from jinja2 import Environment, FileSystemLoader

        def server_config(name):
            return Environment(loader=FileSystemLoader("templates")).get_template("nginx.conf").render(name=name)
        """,
    )

    def check(self, run: Pass) -> None:
        for load in run.destinations("page loaded"):
            for made in load.value.marks("unescaped"):
                run.report(made.place.site(), "This environment does not escape the values in its HTML templates")
        for event in run.sinks("autoescape"):
            if not event.chain and not run.destinations("page loaded", "text loaded", of=event.place):
                run.report(event, "This environment escapes nothing", doubt="It is not seen to load an HTML template.")
