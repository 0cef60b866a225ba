from review_agent.model.review import Review
from review_agent.report.escaping import terminal_text


def render(review: Review) -> str:
    lines = [f"{f.path}:{f.line}: {f.severity}[{f.rule}] {f.message}" for f in review.findings]
    return terminal_text("\n".join([*lines, f"{review.verdict}: {review.verdict_reason}\n"]))
