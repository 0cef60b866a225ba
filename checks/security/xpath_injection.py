from review_agent.rule import InjectionRule, Severity


class XpathInjection(InjectionRule):
    """A quote in a value ends the string in an XPath expression, and what follows can select any
    part of the document.
    """

    id = "xpath-injection"
    severity = Severity.HIGH
    cwe = (643,)
    summary = "Remote input is built into an XPath expression"
    advice = 'Pass the value as a variable: `tree.xpath("//user[@id=$id]", id=value)`.'
    sink = "xpath"
    target = "an XPath expression"
    action = "the expression runs"
    fires = (
        """
        from flask import request

        def find(tree):
            return tree.xpath(f"//user[@id='{request.args['id']}']")  # fires
        """,
    )
    silent = (
        """
        from flask import request

        def find(tree):
            return tree.xpath("//user[@id=$id]", id=request.args["id"])
        """,
    )
