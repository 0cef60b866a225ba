import json
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from review_agent.report import render
from support.markup import HOSTILE, Document
from support.reviews import FULL, PLAN, review_saying

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
# The report's own policy lets no other script run in it, so it is driven from a page around it.
DRIVER = """<!doctype html><iframe src="report.html"></iframe><pre></pre><script>
window.onload = () => {
  const page = document.querySelector("iframe").contentDocument;
  const seen = () => [
    [...page.querySelectorAll("article")].filter((card) => card.offsetHeight).map((card) => card.dataset.severity),
    page.getElementById("shown").textContent,
  ];
  const after = (value) => (page.querySelector(`input[value=${value}]`).click(), seen());
  document.querySelector("pre").textContent = JSON.stringify([seen(), ...CLICKS.map(after)]);
};
</script>"""


@pytest.mark.parametrize("text", HOSTILE)
def test_text_adds_no_element_and_no_attribute(text):
    def shape(words):
        page = Document(render(review_saying(words), "html"))
        return {(tag, name) for tag, attributes in page.tags for name in ("", *attributes)}, page.comments

    assert shape(text) == shape("plain `code`")


def test_the_page_loads_nothing():
    page = render(FULL, "html")
    assert not any({"src", "href"} & set(attributes) for _, attributes in Document(page).tags)
    assert not re.search(r"url\(|@import", page)


def test_code_is_highlighted_and_the_span_marked():
    page = render(FULL, "html")
    assert '<span class="keyword">def</span>' in page
    assert "".join(re.findall(r'<span class="at">([^<]*)</span>', page)).endswith("order.customer")


def test_the_timeline_follows_the_order_of_running():
    page = render(replace(FULL, plan=replace(PLAN, steps=PLAN.steps[::-1])), "html")
    assert re.findall(r"min\(([\d.]+)%.*width: ([\d.]+)%", page) == [
        *(("0.0", "10.0"), ("10.0", "25.0"), ("35.0", "60.0"), ("95.0", "5.0"))
    ]


@pytest.mark.skipif(not BROWSER, reason="no Chromium on the PATH")
def test_the_filters_work_in_a_browser(tmp_path):
    clicks = ["critical", "complexity", "high", "critical"]
    (tmp_path / "report.html").write_text(render(FULL, "html"), encoding="utf-8")
    (tmp_path / "driver.html").write_text(DRIVER.replace("CLICKS", json.dumps(clicks)), encoding="utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
    done = subprocess.run([BROWSER, *flags, (tmp_path / "driver.html").as_uri()], capture_output=True, timeout=120)
    assert json.loads(re.search(rb"<pre>(.*)</pre>", done.stdout)[1]) == [
        [["critical", "high", "medium"], "Showing 3 of 3"],
        [["high", "medium"], "Showing 2 of 3"],
        [["high"], "Showing 1 of 3"],
        [[], "Showing 0 of 3"],
        [["critical"], "Showing 1 of 3"],
    ]
