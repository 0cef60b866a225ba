"""Real git repositories for tests."""

import os
import subprocess
from pathlib import Path


class Repo:
    """A new repository on branch `main` that no configuration of the user's can reach."""

    def __init__(self, path, object_format="sha1"):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main", "--template=", f"--object-format={object_format}")

    def git(self, *args):
        """What the command prints, without the white space around it."""
        return self.git_bytes(*args).decode("utf-8", "replace").strip()

    def git_bytes(self, *args):
        """What the command prints, exactly. A patch needs this."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
        for role in ("AUTHOR", "COMMITTER"):
            environment.update({f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.invalid"})
        command = ["git", "-c", f"core.excludesFile={os.devnull}", "-c", "gc.auto=0", *map(str, args)]
        done = subprocess.run(command, cwd=self.path, env=environment, capture_output=True)
        assert done.returncode == 0, f"git {args}: {done.stderr.decode('utf-8', 'replace')}"
        return done.stdout

    def write(self, files):
        """Write text or bytes to the working tree, exactly. None deletes the file."""
        for name, content in files.items():
            target = self.path / name
            if content is None:
                target.unlink()
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content.encode("utf-8") if isinstance(content, str) else content)

    def commit(self, files=None, message="Update"):
        """Write the files, commit the whole working tree and return the commit's id."""
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")
