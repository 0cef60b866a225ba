"""Archives and mails, whose members are named by whoever made them."""

from __future__ import annotations

from review_agent.rule.tables import (
    ELEMENT,
    NOTHING,
    Call,
    Frame,
    Library,
    Sink,
    Source,
    Value,
    both,
    derive,
    facts,
    knowing,
    opaque_call,
    up_to,
)

from .files import writes

_NAMES = frozenset({"name", "path", "linkname", "getnames"})
_INSPECTED = frozenset({facts.INSPECTED})
_FOREIGN = frozenset({facts.FOREIGN})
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


def _opened(frame: Frame, call: Call) -> Value | None:
    """Whoever makes an archive chooses its members' names. One that the program names is taken to be its own."""
    given, is_zip = call.argument(0, "file", "name", "fileobj") or NOTHING, call.name == "zipfile.ZipFile"
    if writes(call) or all(it.source is Source.CONFIGURATION for it in given.data()):
        return None
    if is_zip and given.is_remote and given.type not in ("str", "pathlib.Path"):
        return Value(derive(given.origins, "members"), call.name)
    archive = opaque_call(frame, call)
    origins = tuple(it if facts.INDIRECT in it.facts else it.knowing(_FOREIGN) for it in archive.origins)
    return Value(origins, call.name if is_zip else "tarfile.TarFile")


def _attachment_name(frame: Frame, call: Call) -> Value | None:
    is_mail = frame.imports("email") and not (call.receiver or NOTHING).is_remote and not call.arguments
    return Value(knowing(frame.unknown(call.node, "attachment").origins, _FOREIGN), "str") if is_mail else None


ARCHIVES = Library(
    modules="tarfile zipfile",
    returns={"tarfile.open tarfile.TarFile.{open,taropen,gzopen}": "tarfile.TarFile"},
    calls={"zipfile.ZipFile tarfile.{open,TarFile.open}": _opened, "*.get_filename": _attachment_name},
    trusted="zipfile.ZipFile.extract",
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
