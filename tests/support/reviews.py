"""Reviews made up for the tests of rendering and posting."""

from dataclasses import replace

from review_agent.core.detection import Severity, TraceStep
from review_agent.core.plan import FileNote, Plan, Replan, Step
from review_agent.core.review import (
    Coverage,
    Edit,
    Excerpt,
    Explanation,
    Finding,
    Fix,
    Maintainability,
    Review,
    RuleInfo,
    Suppressed,
    Theme,
)
from review_agent.core.usage import Usage

BASE, HEAD = "1a" * 20, "2b" * 20
QUERY = "    cursor.execute(f\"SELECT * FROM users WHERE name = '{name}'\")"
BOUND = '    cursor.execute("SELECT * FROM users WHERE name = ?", (name,))'

INJECTION = Finding(
    rule="sql-injection",
    category="security",
    severity=Severity.CRITICAL,
    cwe=(89,),
    path="shop/auth.py",
    line=3,
    message="`request.form` reaches `cursor.execute` as part of the SQL",
    fingerprint="f1" * 8,
    trace=(
        TraceStep("shop/api.py", 12, "`request.form` is read", '    name = request.form["name"]'),
        TraceStep("shop/api.py", 13, "it is passed to `find_user`", "    return find_user(cursor, name)"),
        TraceStep("shop/auth.py", 3, "the query runs", QUERY),
    ),
    reason="Whoever controls the value can rewrite the query, and read or change any data.",
    advice="Pass the value as a bound parameter.",
    function="find_user",
    other_routes=((TraceStep("shop/admin.py", 7, "a cookie is read"), TraceStep("shop/auth.py", 3, "the query runs")),),
    excerpt=Excerpt(2, ("def find_user(cursor, name):", QUERY, "    return cursor.fetchone()"), (4, len(QUERY))),
    fix=Fix(
        "rule",
        (Edit("shop/auth.py", 3, 3, BOUND + "\n"),),
        f"--- a/shop/auth.py\n+++ b/shop/auth.py\n@@ -3 +3 @@\n-{QUERY}\n+{BOUND}\n",
    ),
    explanation=Explanation("A name such as `' OR 1=1 --` logs in as the first user.", "User.query.get(name)"),
)
LOOP = Finding(
    rule="query-in-loop",
    category="performance",
    severity=Severity.HIGH,
    cwe=(),
    path="shop/orders.py",
    line=41,
    message="One query runs for each order",
    fingerprint="f2" * 8,
    advice="Load the customers with the orders.",
    excerpt=Excerpt(40, ("    for order in orders:", "        send(order.customer.email)  # receipt"), (13, 27)),
)
TANGLE = Finding(
    rule="complex-function",
    category="complexity",
    severity=Severity.MEDIUM,
    cwe=(),
    path="shop/cart.py",
    line=8,
    message="`total` grew harder to follow: cognitive 12 → 23",
    fingerprint="f3" * 8,
    advice="Split it.",
)
PLAN = Plan(
    "Adds a login form and mails receipts.",
    (
        Step(1, "Security", "", "security_check", ("shop/api.py", "shop/auth.py"), (), "done", "1 finding", 0.12),
        Step(
            2,
            "Performance",
            "",
            "performance_check",
            ("shop/orders.py",),
            status="done",
            result="1 finding",
            duration_sec=0.05,
            replans=(Replan("shop/orders.py", "RecursionError", "one function at a time", True),),
            focus="the loop over orders",
        ),
        Step(3, "Complexity", "", "complexity_check", ("shop/cart.py",), (), "done", "1 finding", 0.02),
        Step(4, "Report", "", "generate_report", (), (1, 2, 3), "done", "block", 0.01),
    ),
    summary_by_model=True,
)
CLEAN = Review("pass", "The change introduces no finding.", PLAN, base_label=BASE, head_label=HEAD)
FULL = Review(
    verdict="block",
    verdict_reason="1 finding is at or above critical.",
    plan=PLAN,
    findings=(INJECTION, LOOP, TANGLE),
    fixed=(replace(LOOP, path="shop/stock.py", message="One query runs for each shelf", fingerprint="f4" * 8),),
    suppressed=(
        Suppressed(replace(LOOP, path="shop/export.py", fingerprint="f5" * 8), "# nosec", "at most three rows", True),
        Suppressed(replace(TANGLE, path="shop/tax.py", fingerprint="f6" * 8), "resolved thread", accepted_by="maria"),
    ),
    gaps=(FileNote("shop/broken.py", "it does not parse: line 4"),),
    skipped=(FileNote("logo.png", "binary"),),
    themes=(Theme("query-in-loop", "A query runs in a loop.", ("shop/orders.py", "shop/export.py"), 2),),
    maintainability=(Maintainability("shop/cart.py", 58.4, 41.26), Maintainability("shop/auth.py", None, 90.0)),
    notices=("The change edits the review's settings; those of the base side were used.",),
    common_causes=(("security", "No layer validates form fields."),),
    rules=(RuleInfo("sql-injection", "security", Severity.CRITICAL, (89,), "SQL built from input.", "Why.", "Bind."),),
    usage=Usage(3, 4200, 610),
    coverage=(Coverage("shop/auth.py", True, ("secrets", "security", "performance", "complexity"), "Python file"),),
    base_label=BASE,
    head_label=HEAD,
)


def review_saying(text):
    """A review that has this text wherever a change, a team's settings or the model can put one."""
    step = TraceStep(text, 1, text, text)
    finding = replace(
        INJECTION,
        rule=text,
        path=text,
        message=text,
        trace=(step,),
        reason=text,
        advice=text,
        function=text,
        other_routes=((step,),),
        excerpt=Excerpt(3, tuple(text.split("\n"))),
        fix=Fix("model", (), text),
        explanation=Explanation(text, text),
        assumption=text,
    )
    replans = (Replan(text, text, text, False),)
    return Review(
        verdict="block",
        verdict_reason=text,
        plan=Plan(text, (Step(1, text, text, "security_check", (text,), (), "failed", text, 0.1, replans, text),)),
        findings=(finding,),
        fixed=(finding,),
        suppressed=(Suppressed(finding, text, text, True), Suppressed(finding, text, text, accepted_by=text)),
        gaps=(FileNote(text, text),),
        skipped=(FileNote(text, text),),
        themes=(Theme(text, text, (text,), 2),),
        maintainability=(Maintainability(text, 1, 20),),
        notices=(text,),
        common_causes=(("security", text),),
        hints=(replace(finding, confidence="possible", doubt=text),),
        lists_hints=True,
        coverage=(Coverage(text, False, ("secrets",)),),
        base_label=text,
        head_label=text,
    )
