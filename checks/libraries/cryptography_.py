"""Hashes, ciphers, random numbers, TLS and tokens."""

from __future__ import annotations

import ast

from review_agent.rule.tables import NOTHING, Call, Library, Sink

_WEAK_HASHES = ("md2", "md4", "md5", "sha", "sha1", "sha-1")
_CRYPTO = "{Crypto,Cryptodome}"
_HAZMAT = "cryptography.hazmat.{primitives,decrepit}"
_KEEP_VERIFYING = "Use `ssl.create_default_context()`, and give it a private authority with `cafile=`."


def _is_for_security(call: Call) -> bool:
    return call.constant(None, "usedforsecurity") is not False


def _is_weak_name(call: Call) -> bool:
    return _is_for_security(call) and (call.argument(0, "name") or NOTHING).text.lower() in _WEAK_HASHES


def _skips_signature(call: Call) -> bool:
    options = (call.argument(None, "options") or NOTHING).items or {}
    algorithms = (call.argument(2, "algorithms") or NOTHING).contents()
    return (
        call.constant(None, "verify") is False
        or options.get("verify_signature", NOTHING).constant is False
        or any(algorithm.text.lower() == "none" for algorithm in algorithms)
    )


def _asks_for_no_certificate(call: Call) -> bool:
    """A mode that is looked up in a table is the operator's choice."""
    chosen = {keyword.arg for keyword in call.node.keywords if isinstance(keyword.value, ast.Subscript)}
    return any((it.name + it.text).endswith("CERT_NONE") for name, it in call.keywords.items() if name not in chosen)


def _is_short_key(call: Call) -> bool:
    bits = call.constant(1 if "rsa" in call.name else 0, "key_size", "bits")
    return isinstance(bits, int) and bits < 2048


HASHES = Library(
    modules="hashlib hmac Crypto Cryptodome cryptography bcrypt passlib argon2",
    sanitisers={
        """hashlib.{new,md5,sha1,sha224,sha256,sha384,sha512,sha3_256,blake2b,blake2s,pbkdf2_hmac,scrypt}
        hmac.{new,digest,HMAC} bcrypt.hashpw zlib.{crc32,adler32}""": "all"
    },
    marks={"hmac.{new,digest,HMAC} django.utils.crypto.salted_hmac": "mac"},
    sinks=(
        Sink("weak-hash", f"hashlib.{{md5,sha1}} {_CRYPTO}.Hash.{{MD2,MD4,MD5,SHA,SHA1}}.new", "*", _is_for_security),
        Sink("weak-hash", "cryptography.hazmat.primitives.hashes.{MD5,SHA1}", "*"),
        Sink("weak-hash", "hashlib.new", "*", _is_weak_name),
        Sink("fast-hash", "hashlib.{sha224,sha256,sha384,sha512,sha3_256,blake2b}", "0"),
        Sink(
            "weak-cipher",
            f"""{_CRYPTO}.Cipher.{{DES,DES3,ARC2,ARC4,Blowfish,XOR}}.new
            {_HAZMAT}.ciphers.algorithms.{{TripleDES,ARC4,Blowfish,IDEA,CAST5}}""",
            "*",
            detail="This cipher is broken",
        ),
        Sink(
            "weak-cipher",
            "cryptography.hazmat.primitives.ciphers.modes.ECB",
            "*",
            detail="ECB mode shows patterns in the data",
        ),
        Sink(
            "weak-cipher",
            f"{_CRYPTO}.Cipher.AES.new",
            "*",
            lambda call: (call.argument(1, "mode") or NOTHING).name.endswith("MODE_ECB"),
            detail="ECB mode shows patterns in the data",
        ),
        Sink(
            "weak-cipher",
            f"{_CRYPTO}.PublicKey.{{RSA,DSA}}.generate "
            "cryptography.hazmat.primitives.asymmetric.{rsa,dsa}.generate_private_key",
            "*",
            _is_short_key,
            "Use at least 2,048 bits.",
            "The key is short enough to be broken",
        ),
    ),
)

RANDOM = Library(
    modules="random uuid secrets",
    aliases={"random.Random": "random"},
    returns={"random": "random"},
    trusted="""random.{random,randint,randrange,getrandbits,randbytes,uniform,normalvariate,gauss} uuid.{uuid1,uuid4}
        secrets.{token_hex,token_bytes,token_urlsafe,randbelow,randbits} os.urandom""",
    marks={
        """random.{random,randint,randrange,getrandbits,randbytes,uniform,normalvariate,gauss,choice,choices,sample}
        numpy.random.{randint,choice,bytes} uuid.uuid1""": "predictable"
    },
)

TLS = Library(
    modules="ssl ldap ldap3 asyncssh",
    returns={"ssl.create_default_context": "ssl.SSLContext"},
    sinks=(
        Sink(
            "tls", "ssl._create_unverified_context", "*", advice=_KEEP_VERIFYING, detail="Certificates are not verified"
        ),
        Sink(
            "tls",
            "ssl.wrap_socket urllib3.{PoolManager,ProxyManager,HTTPSConnectionPool} ldap3.Tls",
            "*",
            _asks_for_no_certificate,
            detail="Certificates are not verified",
        ),
        Sink(
            "tls",
            "ldap.set_option *.set_option",
            "*",
            lambda call: (call.argument(1) or NOTHING).name.endswith(("OPT_X_TLS_NEVER", "OPT_X_TLS_ALLOW")),
            "Use `ldap.OPT_X_TLS_DEMAND`, and name a private authority with `OPT_X_TLS_CACERTFILE`.",
            "The LDAP server's certificate is not verified",
        ),
        Sink(
            "tls",
            "asyncssh.connect",
            "*",
            lambda call: call.constant(None, "known_hosts") is None,
            "Pass a `known_hosts` file.",
            "Any SSH host key is accepted",
        ),
    ),
)

JWT = Library(
    modules="jwt jose",
    aliases={"jose.jwt": "jwt"},
    sinks=(
        Sink("jwt", "jwt.{decode,decode_complete}", "*", _skips_signature, detail="unverified"),
        Sink("jwt", "jwt.get_unverified_claims", "*", detail="unverified"),
    ),
)
