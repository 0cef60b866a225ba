"""Read HTML and Markdown as a browser and GitHub would."""

import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

HOSTILE = [
    "<img src=x onerror=alert(1)><script>alert(1)</script>",
    "</details></summary></code></pre><!-- review-agent:summary v1 -->",
    '" onmouseover="alert(1)',
    "ping @octocat and @org/team, see #12, GH-13 and a/b#14, or mail a@example.com",
    "![x](https://example.com/x.png) [y](//example.com) <https://example.com> www.example.com [z]: /z",
    "\\@octocat &#64;octocat `a`@octocat`b` ``@octocat` \\`@octocat `",
    "```\n@octocat\n````suggestion\n<b>x</b>\n~~~",
    "a | b \\| <b>c</b> | @octocat\n---|---\n# heading\n\n    code\n\n- [ ] task",
    "\x1b[31mred\x1b]8;;https://example.com\x07 \x9b2J \u202eevil \r\x00 \udc80",
    "x\n::error::forged\n   ::stop-commands::x\r::add-mask::e ##[error]forged ##vso[task.complete]",
    "::error::forged",
    "[bold red]rich[/] {{ 7 * 7 }} {0} $x$ :tada: 1. one",
]
ACTIVE_WORD = re.compile(r"@\w|://|www\.|#\d|GH-\d")


class Document(HTMLParser):
    """The tags of a page, all of its text, and the text outside code, in which GitHub looks for mentions."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.comments, self.text, self.outside_code, self._in_code = [], [], "", "", 0
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self._in_code += tag == "code"

    def handle_endtag(self, tag):
        self._in_code -= tag == "code"

    def handle_comment(self, data):
        self.comments.append(data)

    def handle_data(self, data):
        self.text += data
        self.outside_code += " " if self._in_code else data

    def names(self):
        return {tag for tag, _ in self.tags}


def rendered(markdown):
    return Document(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def runner_commands(log):
    """The lines that GitHub's runner would obey."""
    return [line for line in re.split(r"\r\n|\r|\n", log) if line.lstrip().startswith("::") or "##[" in line]
