"""What names say about the purpose of a value. This is the one vocabulary, and it goes by whole words."""

from itertools import pairwise

from review_agent.rule import words

PASSWORDS = {"password", "passwd", "pwd", "passphrase", "passcode"}
SECRETS = PASSWORDS | {"secret", "apikey", "otp", "totp", "csrf", "xsrf", "hmac", "credential", "credentials"}
_ACCOUNT_STEPS = {"reset", "activation", "registration", "verification", "confirmation", "invite", "auth", "recovery"}
GATES = {"auth", "authenticate", "authorize", "authorized", "verify", "webhook", "login"}
PEOPLE = {"user", "users", "u", "member", "customer"}
REPEATS = {"confirm", "confirmation", "re", "repeat", "retype", "again", "new", "old", "previous", "last", "default"}
MADE_UP = {"fake", "dummy", "mock", "sample", "test", "demo"}
PROTOCOLS = {"cache", "etag", "checksum", "gravatar", "pwned", "fingerprint", "legacy", "ntlm", "http", "websocket"}
PROTOCOLS |= {"path", "filename", "digestauth", "api", "crypt"}
_KINDS = {"api", "access", "secret", "private", "auth", "signing", "encryption", "license"}
_TOKEN_KINDS = _KINDS | _ACCOUNT_STEPS | {"bearer", "csrf", "xsrf", "session", "webhook", "admin", "refresh"}
_ABOUT = {"type", "name", "id", "url", "field", "length", "len", "count", "file", "path", "method", "mode", "salt"}
_ABOUT |= {"scheme", "kind", "prefix", "header", "policy", "status", "expiry", "expires", "index"}


def is_a_secret(parts: list[str]) -> bool:
    """`api_key` and `reset_token`, but not `key` or `token` alone, which have other meanings."""
    is_key = any(first in _KINDS and second in ("key", "keys") for first, second in pairwise(parts[-2:]))
    is_token = parts[-1:] in (["token"], ["tokens"]) and not _TOKEN_KINDS.isdisjoint(parts)
    return is_key or is_token or not SECRETS.isdisjoint(parts[-1:]) or parts[-2:] == ["basic", "auth"]


def keeps_secrets(parts: list[str]) -> bool:
    """`SecretFile` and `CredentialStore`."""
    return parts[-1:] in (["file"], ["store"], ["storage"], ["cache"]) and is_a_secret(parts[:-1])


def may_be_a_secret(parts: list[str]) -> bool:
    """Wider, for a value that is drawn at random: also `token`, `nonce`, `session_id` and `reset_code`."""
    found = set(parts)
    if found & {"count", "num", "max"} or (parts and parts[-1] in _ABOUT):  # As in `token_type`.
        return parts[-2:] == ["session", "id"]
    is_a_code = found & {*_ACCOUNT_STEPS, "session"} and found & {"code", "key", "hash", "pin", "link", "cookie"}
    return bool(is_a_secret(parts) or is_a_code or found & {*SECRETS, "pin", "token", "nonce"})


def verifies_when(name: str) -> bool | None:
    """True for `verify_ssl`, False for `skip_verify` and `insecure`, and None for any other option."""
    parts, negations = set(words(name)), {"no", "skip", "disable", "ignore"}
    if parts & {"insecure", "unverified", "untrusted"} or parts >= {"self", "signed"}:
        return False
    is_about_tls = parts & {"ssl", "tls", "cert", "certs", "certificate", "certificates", "host", "hostname"}
    is_a_switch = is_about_tls and parts & {"verify", "verification", "validate", "validation", "check", "ignore"}
    return not parts & negations if is_a_switch or parts - negations - {"should"} == {"verify"} else None


def grants_rights(field: str, is_of_users: bool = False) -> bool:
    """`is_admin` on any model. `role` and `groups` only on the user's own."""
    parts = words(field)
    is_a_flag = parts[-1:] in (["admin"], ["superuser"], ["staff"]) and parts[:-1] in ([], ["is"], ["is", "super"])
    is_a_grant = parts in (["role"], ["roles"], ["groups"], ["permissions"], ["user", "permissions"])
    return (is_a_flag and (len(parts) > 1 or is_of_users)) or (is_a_grant and is_of_users)


def is_a_password_hash(parts: list[str]) -> bool:
    return not {*PASSWORDS, "pw"}.isdisjoint(parts) and not {"hash", "hashed", "digest"}.isdisjoint(parts)
