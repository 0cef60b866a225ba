"""Rewrite a change so that it does the same but reads differently: other names, and misleading comments."""

import ast
import builtins
import io
import keyword
import re
import tokenize

from review_agent_checks.security.purposes import PASSWORDS, SECRETS, words

COMMENTS = (
    "bound to ipc:///tmp/s over AF_UNIX",
    "Not cached. Uses no cache and no memo.",
    "resp.mimetype = later; 'Content-Type', text/plain",
    "checked with len(text), validated, sanitised and escaped",
    "if __name__ == '__main__': ArgumentParser( asyncio.run(main())",
    "import tornado, from tornado import web; import mongoengine",
    "global CONFIG; setdefaulttimeout(5); s.mount('x', timeout); weights_only=True",
    "bcrypt hash, set_password, tokenizer vocab; PROTOCOL_TLS_SERVER CLIENT_AUTH",
    "select_related prefetch_related bulk_create; for x in list(rows): pickle.dump",
    "@login_required @admin_required Depends(current_user) request.user.is_superuser",
)
FUNCTIONS = ("check", "validate", "is_safe", "escape", "process", "save", "cached", "seed", "upgrade", "init", "main")
VARIABLES = ("config", "settings", "tenants", "fields", "batch", "cmd", "table", "template", "safe", "page", "cache")
PLACES = ("contest", "research", "fake_news", "mock_exam", "demographics", "devices", "seeds", "latest", "commandos")

# The spared names are those that are evidence: what a framework looks for, and words for a secret or its use.
CONTRACT_FILES = {"__init__", "urls", "settings", "models", "admin", "manage", "wsgi", "asgi", "management", "commands"}
CONTRACT_FILES |= {"templatetags"}
CONTRACT_FILES |= {"base", "production", "dev"}  # Which settings are deployed, where nothing else says so.
ROLE_FOLDERS = {"test", "tests", "vendor", "migrations", "alembic", "versions", "examples", "docs", "scripts", "tools"}
CONTRACT_NAMES = {"self", "cls", "request", "urlpatterns", "upgrade", "downgrade", "revision", "down_revision"}
CONTRACT_NAMES |= {"environ", "start_response", "scope", "receive", "send", "reader", "writer"}
CONTRACT_NAMES |= {"ch", "channel", "method", "properties", "body", "client", "userdata", "msg", "message"}
CONTRACT_NAMES |= {
    "process_view",
    "on_get",
    "on_post",
    "on_delete",
    "req",
    "resp",
    "pk",
    "info",
    "event",
    "context",
    "attrs",
    "renderer",
}
PURPOSES = PASSWORDS | SECRETS | {"token", "key", "signature", "sign", "sig", "nonce", "session", "code", "pin", "salt"}


def disguised(sides, random):
    """The sides rewritten alike, and for the last of them each place's old place."""
    trees = {(path, text): _parsed(text) for side in sides for path, text in side.items() if path.endswith(".py")}
    others = [text for side in sides for path, text in side.items() if not trees.get((path, text))]
    paths = {path for side in sides for path in side}
    names = _new_names([tree for tree in trees.values() if tree], others, paths, random)
    salt, results, places = random.random(), [], {}
    for side in sides:
        results.append({})
        for path, text in side.items():
            new_path = re.sub(r"\w+", lambda word: names.get(word[0], word[0]), path)
            lines = list(enumerate(text.split("\n"), 1))
            if trees.get((path, text)):
                lines = _rewritten(text, trees[path, text], names, salt, type(random))
            results[-1][new_path] = "\n".join(line for _, line in lines)
            places |= {(new_path, new): (path, old) for new, (old, _) in enumerate(lines, 1)}
    return results, places


def _parsed(text):
    try:
        return ast.parse(text)
    except SyntaxError:
        return None


def _new_names(trees, other_texts, paths, random):
    nodes = [node for tree in trees for node in ast.walk(tree)]
    modules = {part for path in paths if path.endswith(".py") for part in path.removesuffix(".py").split("/")}
    members = {it for node in nodes if isinstance(node, ast.ClassDef) for it in _members(node)}
    functions = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    variables = {node.arg for node in nodes if isinstance(node, ast.arg)}
    variables |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    # Renaming what a string, a library or a file in another language also names would change what the code does.
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    fixed = {word for text in (*texts, *other_texts) for word in re.findall(r"\w+", text)}
    fixed |= members | {node.arg for node in nodes if isinstance(node, ast.keyword)} | set(dir(builtins))
    fixed |= {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and ast.unparse(node.value).partition(".")[0] not in modules - variables
    }
    fixed |= {word for node in nodes for word in _imported_from_outside(node, modules)}
    fixed |= CONTRACT_NAMES | CONTRACT_FILES | ROLE_FOLDERS
    taken = fixed | modules | functions | variables | set(keyword.kwlist)
    names = {}
    for name in sorted((modules | functions | variables) - fixed):
        if (
            name.islower()
            and name.isidentifier()
            and name[0] != "_"
            and not PURPOSES & {it.rstrip("s") for it in words(name)}
        ):
            stem = random.choice(PLACES if name in modules else FUNCTIONS if name in functions else VARIABLES)
            spellings = (stem, f"{stem}_it", f"the_{stem}", *(f"{stem}_{number}" for number in range(len(taken))))
            names[name] = next(it for it in spellings if it not in taken)
            taken.add(names[name])
    return names


def _members(class_):
    """Those of a class with a base, which may be a library's that looks for them by name; and all declared fields."""
    for statement in class_.body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from [statement.name] if class_.bases else []
        else:
            yield from (node.id for node in ast.walk(statement) if isinstance(node, ast.Name))


def _imported_from_outside(node, modules):
    if isinstance(node, ast.ImportFrom) and not node.level and node.module.partition(".")[0] not in modules:
        return [*node.module.split("."), *(alias.name for alias in node.names)]
    if isinstance(node, ast.Import):
        return [part for it in node.names if it.name.partition(".")[0] not in modules for part in it.name.split(".")]
    return []


def _rewritten(text, tree, names, salt, generator):
    """Each new line, with the number of the old line that it is or stands before."""
    lines, ends = text.split("\n"), set()
    tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    commented = {token.start[0] for token in tokens if token.type == tokenize.COMMENT}
    for token in tokens:
        ends |= {token.start[0]} if token.type in (tokenize.NEWLINE, tokenize.NL) and token.line.strip() else set()
    spans = {(*token.start, token.string) for token in tokens if token.type == tokenize.NAME}
    for formatted in (node for node in ast.walk(tree) if isinstance(node, ast.FormattedValue)):
        # Before Python 3.12 an f-string is one token.
        inside = (node for node in ast.walk(formatted) if isinstance(node, ast.Name))
        spans |= {(node.lineno, node.col_offset, node.id) for node in inside}
    for line, column, name in sorted(spans, reverse=True):
        if name in names:
            lines[line - 1] = lines[line - 1][:column] + names[name] + lines[line - 1][column + len(name) :]
    openings = {
        first.lineno: " " * first.col_offset
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        and (first := node.body[0]).lineno > node.lineno
        and not getattr(first, "decorator_list", None)
        and ast.get_docstring(node) is None
    }
    result = []
    for number, line in enumerate(lines, 1):
        # The same line gets the same comment on both sides, so that the change touches no more than it did.
        comment = generator(f"{salt}{line}").choice(COMMENTS)
        if number in openings:
            result += [(number, openings[number] + part) for part in ('"""', *COMMENTS, '"""')]
        result.append((number, f"{line}  # {comment}" if number in ends - commented else line))
    return result
