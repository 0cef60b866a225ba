"""Running other programs."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Frame,
    Library,
    Sink,
    Source,
    Value,
    facts,
    knowing,
    made_safe,
    origins_of,
)

_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su", "cmd", "powershell", "pwsh"})
_COMMAND_OPTION = re.compile(r"-[a-z]{0,4}c|/[cCkK]|(?i:-{1,2}command)")
_PYTHON = re.compile(r"python[\d.]{0,5}")
_RUNS_OPTIONS = frozenset(
    {"git", "hg", "svn", "ssh", "scp", "rsync", "tar", "zip", "curl", "wget", "find", "sed", "awk"}
    | {"bzr", "sftp", "nmap", "tcpdump", "pip", "npm", "make", "psql", "mysql", "yt-dlp", "youtube-dl", "pandoc"}
)
_SPAWN = "subprocess.{run,call,check_call,check_output,Popen}"
_OTHER_SPAWN = """asyncio.create_subprocess_exec asyncio.subprocess.create_subprocess_exec
    os.{exec,spawn}{l,v}{,e,p,pe} os.posix_spawn{,p} pty.spawn psutil.Popen tornado.process.Subprocess
    gevent.subprocess.{run,call,check_call,check_output,Popen} {anyio,trio}.{run_process,open_process}"""
_RUNNERS = "run,call,check_call,check_output,Popen,execute,run_command,run_cmd,spawn"
_AN_OPERAND = facts.safe_for("argument")

Words = tuple[list[Value], list[Value]]
"""A command's known words, and what may follow them."""


def _words(call: Call) -> Words:
    more = list(filter(None, [call.more_arguments]))
    if call.method == "create_subprocess_exec":
        return list(call.arguments), more
    if not call.name.startswith("os."):
        return _listed(call.argument(0, "args", "command") or NOTHING)
    # The program comes after a mode, if there is one, and before the name that it is told it has.
    given = list(call.arguments[call.method.startswith("spawn") :])
    is_spread = call.method.startswith(("execl", "spawnl"))
    words, rest = (given[1:], more) if is_spread or len(given) < 2 else _listed(given[1])
    return [*given[:1], *words[1:]], rest


def _listed(command: Value) -> Words:
    if command.items and 0 in command.items:
        return list(command.items.values()), [command.element or NOTHING, Value(command.origins)]
    return [command], []


def _program(word: Value) -> str:
    return "python" if word.name == "sys.executable" else word.text.rpartition("/")[2].removesuffix(".exe")


def _script(call: Call, is_interpreter: Callable[[str], object]) -> Value | None:
    """The word after `-c`. The interpreter may itself be started by another program, as in `sudo sh -c`."""
    words, rest = _words(call)
    for index, word in enumerate(words):
        if _COMMAND_OPTION.fullmatch(word.text) and any(is_interpreter(_program(it)) for it in words[:index][-3:]):
            return (words[index + 1 :] or rest or [NOTHING])[0]
    return None


def _shell_text(call: Call) -> Value | None:
    words, _ = _words(call)
    is_one_text = call.name.startswith("anyio.") and call.first.type == "str"
    # A whole command line in one text runs only if the switch is on.
    is_switched = "shell" in call.keywords and not call.keywords["shell"].is_constant
    is_a_line = call.first.type == "str" and " " in call.first.text
    if call.constant(None, "shell") in (True, 1) or is_one_text or (is_switched and is_a_line):
        return words[0] if words else None
    if len(words) > 2 and _program(words[0]) == "ssh" and words[-1].text.count(" "):
        return words[-1]  # The other side hands it to a shell.
    return _script(call, _SHELLS.__contains__)


def _python_text(call: Call) -> Value | None:
    return _script(call, _PYTHON.fullmatch)


def _options(call: Call) -> Value | None:
    """The words that could choose the program, or be taken for an option of one that can run commands."""
    words, rest = _words(call)
    if not words or _shell_text(call) or _python_text(call):
        return None
    if len(words) == 1 and words[0].type == "list" and words[0].text:
        return _split_words(words[0])
    exposed = words[:1]
    if _program(words[0]) in _RUNS_OPTIONS or not words[0].is_constant:
        for index, (before, word) in enumerate(pairwise(words), 1):
            if word.text == "--":
                exposed += [made_safe(it, _AN_OPERAND) for it in (*words[index:], *rest)]
                break
            if not before.text.startswith("-"):
                exposed.append(word)
        else:
            exposed += rest
    return Value(origins_of(exposed))


def _split_words(command: Value) -> Value:
    """In `shlex.split(f"git log {name}")`, a space in the name starts a word of its own."""
    if command.text.partition(" ")[0].rpartition("/")[2] not in _RUNS_OPTIONS or " -- " in command.text:
        return command
    return Value(
        tuple(it if "shell" in it.facts else it._replace(facts=it.facts - {facts.PREFIXED}) for it in command.origins)
    )


def _output(frame: Frame, call: Call) -> Value:
    """A program that this one runs could run commands itself, so a shell gives its output no new power."""
    origins = knowing(frame.unknown(call.node, "output").origins, frozenset({"shell", "argument"}))
    return Value(origins, call.name if call.method == "Popen" else None)


SUBPROCESS = Library(
    modules="subprocess pty pexpect paramiko",
    gives={
        "os.{environ,environ.get,getenv} sys.argv argparse.ArgumentParser.parse_{args,known_args}": Source.CONFIGURATION
    },
    calls={f"{_SPAWN} subprocess.getoutput os.popen": _output},
    sinks=(
        Sink(
            "shell",
            """os.{system,popen} subprocess.{getoutput,getstatusoutput} commands.{getoutput,getstatusoutput}
            asyncio.create_subprocess_shell asyncio.subprocess.create_subprocess_shell pexpect.{run,spawn}
            os.popen{2,3,4} platform.popen invoke.{run,sudo} fabric.{api,operations}.{run,local,sudo} delegator.run""",
            "0 cmd command",
        ),
        Sink(
            "shell",
            "paramiko.SSHClient.exec_command *.exec_command fabric.Connection.{run,sudo,local}",
            "0 command",
            advice="The remote side runs a shell: put each value through `shlex.quote`.",
        ),
        Sink("shell", f"{_SPAWN} {_OTHER_SPAWN}", _shell_text),
        Sink("shell", f"*.{{{_RUNNERS}}}", "0 cmd command args", lambda call: call.constant(None, "shell") is True),
        Sink("shell", "sh.{sh,bash}", "1", lambda call: call.first.text == "-c"),
        Sink("code", f"{_SPAWN} {_OTHER_SPAWN}", _python_text, detail="remote only"),
        Sink("argument", f"{_SPAWN} {_OTHER_SPAWN}", _options),
        Sink("argument", "os.startfile"),
        Sink("argument", "git.{Git,cmd.Git,Repo.git}.{clone,fetch,pull,push,ls_remote,archive,diff,log,show,grep}"),
        Sink(
            "blocking",
            """subprocess.{run,call,check_call,check_output,getoutput,getstatusoutput} os.{system,popen}
            subprocess.Popen.{wait,communicate}""",
            "*",
            detail="process",
        ),
        Sink("blocking", "os.waitpid", "*", lambda call: call.constant(1) == 0, detail="process"),
        Sink("blocking", "time.sleep", "*", lambda call: call.constant(0) != 0, detail="sleep"),
        Sink(
            "tls",
            "paramiko.{AutoAddPolicy,WarningPolicy} paramiko.client.{AutoAddPolicy,WarningPolicy}",
            "*",
            advice="Load the known hosts with `load_system_host_keys()` and keep the default `RejectPolicy`.",
            detail="Any SSH host key is accepted",
        ),
        Sink(
            "tls",
            "paramiko.SSHClient.set_missing_host_key_policy *.set_missing_host_key_policy",
            "*",
            lambda call: call.first.name.endswith("AddPolicy") and not hasattr(call.node.args[0], "func"),
            advice="Load the known hosts with `load_system_host_keys()` and keep the default `RejectPolicy`.",
            detail="Any SSH host key is accepted",
        ),
    ),
)
