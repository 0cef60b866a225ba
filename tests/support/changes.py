"""A change as plain values that a test can compare."""

from types import SimpleNamespace

from review_agent.sources.local import open_change


def contents(snapshot):
    return {path: snapshot.read(path) for path in snapshot.paths()}


def read_change(folder, **options):
    with open_change(folder, **options) as change:
        return SimpleNamespace(
            base=contents(change.base),
            head=contents(change.head),
            files={file.path: file for file in change.files},
            statuses={file.path: file.status for file in change.files},
            problems={file.path: file.problem for file in change.files if file.problem},
            title=change.title,
            description=change.description,
            base_label=change.base_label,
            history=list(change.history()),
        )


def numbered(count, name="line"):
    return "".join(f"{name}_{number} = {number}\n" for number in range(1, count + 1))


def assert_hunks_explain(file, old, new):
    """The lines that the hunks keep are the same on both sides, and every other line counts as added."""
    kept = {file.new_line(number): line for number, line in enumerate(old, 1) if file.new_line(number)}
    assert kept == {number: line for number, line in enumerate(new, 1) if not file.adds(number)}
