from review_agent.rule import InjectionRule, Severity


class LdapInjection(InjectionRule):
    """`*` and parentheses in a value change an LDAP filter's meaning, which can bypass a login or
    list the directory.
    """

    id = "ldap-injection"
    severity = Severity.HIGH
    cwe = (90,)
    summary = "Remote input is built into an LDAP filter"
    advice = "Put each value through the library's `escape_filter_chars`."
    sink = "ldap"
    target = "an LDAP filter"
    action = "the search runs"
    fires = (
        """
        from flask import request

        def find(directory):
            directory.search("ou=people", f"(uid={request.args['name']})")  # fires
        """,
    )
    silent = (
        """
        from flask import request
        from ldap3.utils.conv import escape_filter_chars

        def find(directory):
            directory.search("ou=people", f"(uid={escape_filter_chars(request.args['name'])})")
        """,
    )
