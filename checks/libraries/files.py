"""Files and paths."""

from __future__ import annotations

import stat

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Frame,
    Library,
    Origins,
    Sink,
    Size,
    Source,
    Value,
    derive,
    element_of,
    facts,
    knowing,
    merge,
    path_joined,
    sequence,
)

_RESOLVED = frozenset({facts.RESOLVED})
_ANY_FILE = frozenset({"template"})
"""Rendering a file is done on purpose: it is a page."""
_OWN_FILE = _ANY_FILE | {"code", "xml", "shell", "sql", facts.OWN_FILE}
_GIVEN = (Source.PARAMETER, Source.SLOT)
_PATH_CHANGES = "unlink,rmdir,touch,rename,chmod,symlink_to"
_PATH_CONTENTS = "open,read_text,read_bytes,write_text,write_bytes"
_PATH_TESTS = "mkdir,exists,is_file,is_dir,stat,iterdir,glob,rglob"
_SAME_PATH = "absolute,expanduser,with_suffix,as_posix"


def _join(frame: Frame, call: Call) -> Value:
    parts = [*filter(None, [call.receiver if call.method == "joinpath" else None]), *call.inputs()]
    return path_joined(parts or [NOTHING], "str" if call.method == "join" else "pathlib.Path")


def _normalised(frame: Frame, call: Call) -> Value:
    return Value(knowing(call.first.origins, _RESOLVED), "str", text=call.first.text)


def _same_path(frame: Frame, call: Call) -> Value:
    return Value(call.origins(), "str" if call.method == "as_posix" else "pathlib.Path")


def _resolve(frame: Frame, call: Call) -> Value:
    return Value(knowing(call.origins(), _RESOLVED), "pathlib.Path")


def _split_name(frame: Frame, call: Call) -> Value:
    """An extension, like a base name, holds no slash."""
    origins = call.first.origins
    return sequence(
        "tuple", [Value(derive(origins, "head"), "str"), Value(derive(origins, "tail", frozenset({"path"})), "str")]
    )


def _common_prefix(frame: Frame, call: Call) -> Value:
    return Value(element_of(frame, call.first, call.node).origins, "path-prefix")


def _is_own(path: Origins) -> bool:
    return all(not origin.is_data or origin.source is Source.CONFIGURATION for origin in path)


def _read(frame: Frame, call: Call) -> Value:
    """What a file holds is not its name. A file that the program itself names is its own."""
    path = call.receiver if call.name.startswith("pathlib.") or not call.name else call.argument(0, "file")
    named_by = path.all_origins() if path else ()
    own = _OWN_FILE if _is_own(named_by) else _ANY_FILE
    if path and not path.text and any(it.source in _GIVEN and not it.path for it in named_by):
        own |= {facts.GIVEN_FILE}
    loops = [origin for origin in named_by if not origin.is_data]
    origins = merge(knowing(frame.unknown(call.node, "file", Source.FILE).origins, own), loops)
    if call.method != "open":
        return Value(origins, "str")
    if "opener" in call.keywords:
        origins = merge(origins, frame.unknown(call.node, "private", Source.MARK).origins)
    return Value(origins, "io.File", items={".name": Value(text=path.text)} if path and path.text else None)


def _from_descriptor(frame: Frame, call: Call) -> Value:
    return Value(merge(frame.unknown(call.node, "file", Source.FILE).origins, call.first.marks("private")), "io.File")


def _descriptor(frame: Frame, call: Call) -> Value:
    """A mode that is not known is taken to be chosen with care."""
    is_readable = call.omits(2, "mode") or (call.argument(2, "mode") or NOTHING).bits & stat.S_IROTH
    return Value(() if is_readable else frame.unknown(call.node, "private", Source.MARK).origins, "number")


def _listing(frame: Frame, call: Call) -> Value:
    is_own = _is_own(call.origins())
    names = knowing(
        frame.unknown(call.node, "entry", Source.FILE).origins, frozenset({"path", *(_OWN_FILE if is_own else ())})
    )
    element = Value(names, "pathlib.Path" if call.name.startswith("pathlib.") else None)
    return Value(type="iterator" if call.name != "os.listdir" else "list", element=element, size=Size.UNKNOWN)


def _file_contents(frame: Frame, call: Call) -> Value:
    return Value(derive((call.receiver or NOTHING).origins, "read"))


def writes(call: Call) -> bool:
    mode = call.argument(0 if call.name.startswith("pathlib.") else 1, "mode")
    return call.method.startswith("write") or bool(mode and set(mode.text) & set("wax+"))


def _a_name(call: Call) -> Value | None:
    """Not an upload or a buffer, which these calls take as well."""
    return call.first if call.first.type in ("str", "pathlib.Path") else None


_TAKES_A_NAME_OR_A_FILE = """zipfile.ZipFile sqlite3.connect logging.FileHandler
    pandas.read_{csv,table,excel,parquet} *.{to_csv,to_excel,to_parquet,savefig} numpy.{save,savez,savetxt,loadtxt}
    PIL.Image.open cv2.{imread,imwrite} h5py.File fitz.open"""
OPEN = "builtins.open {io,codecs,gzip,bz2,lzma}.open"
FILES = Library(
    modules="os pathlib shutil tempfile glob",
    aliases={
        "pathlib.{PurePath,PosixPath,PurePosixPath,WindowsPath} pathlib.Path.parent": "pathlib.Path",
        "pathlib2.Path": "pathlib.Path",
        "posixpath ntpath": "os.path",
        "anyio.open_file trio.open_file": "aiofiles.open",
    },
    returns={
        "tempfile.{TemporaryFile,NamedTemporaryFile}": "io.File",
        "pathlib.Path.{home,cwd}": "pathlib.Path",
    },
    trusted="""os.{getcwd,getpid} tempfile.{mkdtemp,mkstemp,gettempdir,TemporaryDirectory}
        tempfile.{TemporaryFile,NamedTemporaryFile} shutil.which""",
    passes="os.path.{dirname,expanduser,expandvars,normcase,relpath} os.{fspath,fsdecode,fsencode}",
    sanitisers={"os.path.basename pathlib.Path.name": facts.ONE_NAME, "pathlib.Path.{stem,suffix}": "path"},
    sinks=(
        Sink("path", f"{OPEN} os.{{open,remove,unlink,rmdir,listdir,scandir,walk,chmod}}", "0 file path"),
        Sink("path", "os.{mkdir,makedirs}", "0 path name", detail="probe"),
        Sink("path", "shutil.rmtree", "0 path", detail="tree"),
        Sink("path", "aiofiles.{open,os.remove,os.unlink,os.rmdir,os.listdir} tarfile.open", "0 path file name"),
        Sink("path", "os.{removedirs,truncate,chown,readlink} io.FileIO linecache.{getline,getlines}"),
        Sink("path", _TAKES_A_NAME_OR_A_FILE, _a_name),
        Sink("path", "shutil.make_archive", lambda call: call.argument(2, "root_dir"), detail="tree"),
        Sink("path", "shutil.unpack_archive", "1 extract_dir"),
        Sink("path", "*.extractall", "0 path"),
        Sink("path", "{torch,safetensors.torch}.save{,_file} joblib.dump", "1 f filename"),
        Sink("path", "pathlib.Path.{rename,replace,symlink_to,hardlink_to}", "0 target"),
        Sink("path", "os.{rename,renames,replace,link,symlink} shutil.{copy,copy2,copyfile,copytree,move}", "*"),
        Sink("path", f"pathlib.Path.{{{_PATH_CHANGES},{_PATH_CONTENTS}}} *.{{read_text,read_bytes,unlink}}", "self"),
        Sink("path", "*.{write_text,write_bytes}", "self"),
        Sink("path", "os.path.{exists,isfile,isdir,getsize} os.stat glob.glob", detail="probe"),
        Sink("path", f"pathlib.Path.{{{_PATH_TESTS}}}", "self", detail="probe"),
        Sink("blocking", f"{OPEN} pathlib.Path.{{{_PATH_CONTENTS}}} *.{{read_text,read_bytes}}", "*", detail="file"),
        Sink("blocking", "*.{write_text,write_bytes} tempfile.{TemporaryFile,NamedTemporaryFile}", "*", detail="file"),
        Sink(
            "blocking",
            "shutil.{rmtree,copy,copy2,copyfile,copytree,move,make_archive,unpack_archive}",
            "*",
            detail="file",
        ),
        Sink("blocking", "os.walk glob.glob pathlib.Path.{glob,rglob}", "*", detail="file"),
        Sink(
            "fetch",
            f"{OPEN} pathlib.Path.{{read_text,read_bytes}}",
            "*",
            lambda call: not writes(call) and call.first.name != "os.devnull",
            detail="file read",
        ),
    ),
    calls={
        "os.path.join pathlib.Path pathlib.Path.joinpath": _join,
        "os.path.{abspath,realpath,normpath}": _normalised,
        f"pathlib.Path.{{{_SAME_PATH},with_name}}": _same_path,
        "pathlib.Path.resolve": _resolve,
        "os.path.{split,splitext}": _split_name,
        "os.path.{commonpath,commonprefix}": _common_prefix,
        f"{OPEN} pathlib.Path.{{open,read_text,read_bytes}} *.{{read_text,read_bytes}}": _read,
        "os.{listdir,walk,scandir} glob.{glob,iglob} pathlib.Path.{iterdir,glob,rglob}": _listing,
        "os.open": _descriptor,
        "os.fdopen": _from_descriptor,
        "io.File.{read,readline,readlines}": _file_contents,
    },
)
