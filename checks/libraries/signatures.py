"""Tokens and sessions that are signed: where the key is given, and where the signature is checked."""

from __future__ import annotations

from review_agent.rule.tables import NOTHING, Call, Frame, Library, Sink, about, facts

_SERIALISERS = "itsdangerous.{URLSafeSerializer,URLSafeTimedSerializer,Serializer,TimedSerializer}"
_SIGNERS = "{itsdangerous,django.core.signing}.{Signer,TimestampSigner}"
_DECODE = "jwt.{decode,decode_complete}"
_HARMLESS_CLAIMS = frozenset({"exp", "iss", "kid", "iat", "aud"})
_IDENTITY_CLAIMS = frozenset({"sub", "email", "user", "user_id", "username", "role", "roles", "scope", "admin"})


def grants_nothing(claims: list[str]) -> bool:
    """Whether these say only when a token ends or who issued it, and not whose it is."""
    return not _HARMLESS_CLAIMS.isdisjoint(claims) and _IDENTITY_CLAIMS.isdisjoint(claims)


def _skips_signature(call: Call) -> bool:
    options = (call.argument(None, "options") or NOTHING).items or {}
    algorithms = (call.argument(2, "algorithms") or NOTHING).contents()
    return (
        call.constant(None, "verify") is False
        or options.get("verify_signature", NOTHING).constant is False
        or any(algorithm.text.lower() == "none" for algorithm in algorithms)
    )


def _has_a_shared_key(call: Call) -> bool:
    """A public key is no secret, and a token that is not verified has no use for one."""
    named = (call.argument(2, "algorithms", "algorithm") or NOTHING).contents() or call.arguments[2:3]
    is_public = "-----BEGIN" in (call.argument(1, "key") or NOTHING).text
    return not is_public and not _skips_signature(call) and all(it.text[:2] in ("", "HS") for it in named)


def _verify(frame: Frame, call: Call) -> None:
    if not _skips_signature(call):
        frame.learn(about(call.first.origins, frozenset({facts.SIGNED})))


SIGNATURES = Library(
    modules="jwt jose itsdangerous",
    aliases={"jose.jwt": "jwt"},
    calls={f"{_DECODE} {_SERIALISERS}.loads {_SIGNERS}.unsign django.core.signing.loads": _verify},
    sinks=(
        Sink("jwt", _DECODE, "*", _skips_signature),
        Sink("jwt-verified", _DECODE, "*", lambda call: not _skips_signature(call)),
        Sink("jwt", "jwt.get_unverified_claims", "*"),
        Sink("signing-key", f"jwt.encode {_DECODE}", "1 key", _has_a_shared_key, detail="signs tokens"),
        Sink("signing-key", f"{_SERIALISERS} {_SIGNERS}", "0 secret_key key", detail="signs tokens"),
        Sink("signing-key", "django.core.signing.{dumps,loads}", "1 key", detail="signs tokens"),
        Sink("signing-key", "cryptography.fernet.Fernet", "0 key", detail="encrypts and signs data"),
        Sink("signing-key", "hmac.{new,digest,HMAC}", "0 key", detail="signs messages"),
        Sink("signing-key", "flask.Flask.secret_key=", detail="signs sessions"),
        Sink("signing-key", "flask.Flask.config.update", "SECRET_KEY", detail="signs sessions"),
        Sink(
            "signing-key",
            "flask.Flask.config.from_mapping",
            "SECRET_KEY",
            detail="signs sessions",
            doubt="`from_mapping` mostly sets defaults, which a deployment's own file overrides.",
        ),
        Sink(
            "signing-key",
            "*.add_middleware starlette.middleware.{Middleware,sessions.SessionMiddleware} tornado.web.Application",
            "secret_key cookie_secret",
            detail="signs sessions",
        ),
    ),
)
