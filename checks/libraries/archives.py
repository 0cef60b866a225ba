"""Archives, whose members are named by whoever made them."""

from __future__ import annotations

from review_agent.rule.tables import ELEMENT, NOTHING, Call, Frame, Library, Sink, Value, both, derive, facts, up_to

from .files import writes

_NAMES = frozenset({"name", "path", "linkname", "getnames"})
_INSPECTED = frozenset({facts.INSPECTED})
_EXTRACT = "tarfile.TarFile.{extractall,extract}"


def _has_no_filter(call: Call) -> bool:
    chosen = call.argument(None, "filter") or ((call.receiver or NOTHING).items or {}).get(".extraction_filter")
    if chosen is None:
        return not call.more_keywords
    return chosen.constant is None or chosen.text == "fully_trusted" or chosen.name == "tarfile.fully_trusted_filter"


def _members(call: Call) -> Value | None:
    return call.argument(0, "member") if call.method == "extract" else call.argument(1, "members")


def _takes_any_member(call: Call) -> bool:
    """No members are given, or just those that the archive lists."""
    given, roots = _members(call), {origin.root for origin in (call.receiver or NOTHING).origins}
    listed = [it for it in given.all_origins() if it.is_data and it.root in roots] if given else []
    is_as_listed = any(it.path[-1:] in ((ELEMENT,), ("getmembers",), ("getnames",), ("name",)) for it in listed)
    return _has_no_filter(call) and (given is None or given.constant is None or is_as_listed)


def _takes_chosen_members(call: Call) -> bool:
    return _has_no_filter(call) and not _takes_any_member(call) and not (_members(call) or NOTHING).is_constant


def _note_test(frame: Frame, test: Value) -> None:
    """Code that tests the members' names goes on to refuse or skip some, in ways too many to follow."""
    for origin in [origin for origin in test.origins if not _NAMES.isdisjoint(origin.path)]:
        listed, iterated = up_to(origin.key, "getmembers", "getnames"), up_to(origin.key, ELEMENT)
        if archive := listed or (iterated if iterated and frame.imports("tarfile") else None):
            frame.vetted = both(frame.vetted, {archive: _INSPECTED})


def _uploaded(frame: Frame, call: Call) -> Value | None:
    """Whoever uploads an archive chooses its members' names."""
    upload = call.argument(0, "file", "fileobj") or NOTHING
    is_upload = upload.is_remote and upload.type not in ("str", "pathlib.Path") and not writes(call)
    return Value(derive(upload.origins, "members"), "zipfile.ZipFile") if is_upload else None


ARCHIVES = Library(
    modules="tarfile zipfile",
    returns={"tarfile.open tarfile.TarFile.{open,taropen,gzopen}": "tarfile.TarFile"},
    calls={"zipfile.ZipFile": _uploaded},
    reads="tarfile.{open,TarFile,TarFile.open,TarFile.taropen,TarFile.gzopen} zipfile.ZipFile",
    test=_note_test,
    sinks=(
        Sink("path", "zipfile.ZipFile.write tarfile.TarFile.add", "0 filename name"),
        Sink("archive", _EXTRACT, "self", _takes_any_member, detail="tar"),
        Sink(
            "archive",
            _EXTRACT,
            "self",
            _takes_chosen_members,
            detail="tar",
            doubt="Other code chooses the members, and may leave out the harmful ones.",
        ),
        Sink(
            "archive",
            "shutil.unpack_archive",
            "0 filename",
            lambda call: call.omits(None, "filter") and call.constant(2, "format") != "zip",
        ),
    ),
)
