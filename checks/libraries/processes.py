"""Running other programs."""

from __future__ import annotations

from itertools import pairwise

from review_agent.rule.tables import NOTHING, Call, Frame, Library, Sink, Source, Value, knowing, origins_of

_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "cmd", "cmd.exe", "powershell", "pwsh"})
_RUNS_OPTIONS = frozenset(
    {"git", "hg", "svn", "ssh", "scp", "rsync", "tar", "zip", "curl", "wget", "find", "sed", "awk"}
)
_SPAWN = "subprocess.{run,call,check_call,check_output,Popen}"
_ASYNC_SPAWN = "asyncio.create_subprocess_exec asyncio.subprocess.create_subprocess_exec"


def _words(call: Call) -> tuple[list[Value], list[Value]]:
    """A command's known words, and what may follow them."""
    if call.method == "create_subprocess_exec":
        return list(call.arguments), list(filter(None, [call.more_arguments]))
    command = call.argument(0, "args") or NOTHING
    if command.items and 0 in command.items:
        return list(command.items.values()), [command.element or NOTHING, Value(command.origins)]
    return [command], []


def _program(word: Value) -> str:
    return word.text.rpartition("/")[2]


def _shell_text(call: Call) -> Value | None:
    words, rest = _words(call)
    if call.constant(None, "shell") is True:
        return words[0] if words else None
    for index, word in enumerate(words[1:3], 1):
        if word.text in ("-c", "/c", "/C", "-Command", "-lc") and _program(words[0]) in _SHELLS:
            return (words[index + 1 :] or rest or [NOTHING])[0]
    return None


def _options(call: Call) -> Value | None:
    """The words that could choose the program, or be taken for an option of one that can run commands."""
    words, rest = _words(call)
    if not words or _shell_text(call):
        return None
    exposed = words[:1]
    if _program(words[0]) in _RUNS_OPTIONS or not words[0].is_constant:
        for before, word in pairwise(words):
            if word.text == "--":
                break
            if not before.text.startswith("-"):
                exposed.append(word)
        else:
            exposed += rest
    return Value(origins_of(exposed))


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
            asyncio.create_subprocess_shell asyncio.subprocess.create_subprocess_shell pexpect.{run,spawn}""",
            "0 cmd command",
        ),
        Sink(
            "shell",
            "paramiko.SSHClient.exec_command *.exec_command fabric.Connection.{run,sudo}",
            "0 command",
            advice="The remote side runs a shell: put each value through `shlex.quote`.",
        ),
        Sink("shell", f"{_SPAWN} {_ASYNC_SPAWN}", _shell_text),
        Sink("argument", f"{_SPAWN} {_ASYNC_SPAWN}", _options),
        Sink("argument", "os.{execl,execlp,execv,execve,execvp,startfile} pty.spawn"),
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
