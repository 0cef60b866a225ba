from typing import TextIO

from review_agent.model.review import Review
from review_agent.report.text import render


def print_review(review: Review, stream: TextIO) -> None:
    stream.write(render(review))
