"""Hashes, ciphers and random numbers."""

from __future__ import annotations

from review_agent.rule.tables import NOTHING, Call, Frame, Library, Sink, Source, Value

_WEAK_HASHES = ("md2", "md4", "md5", "sha", "sha1", "sha-1")
_FAST_HASHES = "sha224,sha256,sha384,sha512,sha3_256,blake2b"
_CRYPTO = "{Crypto,Cryptodome}"
_HASHES = f"hashlib.{{new,md5,sha1,{_FAST_HASHES}}} {_CRYPTO}.Hash.{{MD2,MD4,MD5,SHA,SHA1}}.new"
_HAZMAT = "cryptography.hazmat.{primitives,decrepit}"


def _is_for_security(call: Call) -> bool:
    return call.constant(None, "usedforsecurity") is not False


def _is_weak_name(call: Call) -> bool:
    return _is_for_security(call) and (call.argument(0, "name") or NOTHING).text.lower() in _WEAK_HASHES


def _exported_key(frame: Frame, call: Call) -> Value | None:
    """A private key's text, unless a passphrase protects it."""
    protection = call.argument(2, "encryption_algorithm") or NOTHING
    return frame.unknown(call.node, "key", Source.MARK) if protection.name.endswith(".NoEncryption") else None


def _is_short_key(call: Call) -> bool:
    bits = call.constant(1 if "rsa" in call.name else 0, "key_size", "bits")
    return isinstance(bits, int) and bits < 2048


HASHES = Library(
    modules="hashlib hmac Crypto Cryptodome cryptography bcrypt passlib argon2",
    sanitisers={
        """hashlib.{new,md5,sha1,sha224,sha256,sha384,sha512,sha3_256,blake2b,blake2s,pbkdf2_hmac,scrypt}
        hmac.{new,digest,HMAC} bcrypt.hashpw zlib.{crc32,adler32}""": "all"
    },
    returns={_HASHES: "hashlib.Hash"},
    marks={
        "hmac.{new,digest,HMAC} django.utils.crypto.salted_hmac": "mac",
        _HASHES: "hash",
        "cryptography.fernet.Fernet.generate_key": "key",
    },
    calls={"*.private_bytes": _exported_key},
    sinks=(
        Sink("weak-hash", f"hashlib.{{md5,sha1}} {_CRYPTO}.Hash.{{MD2,MD4,MD5,SHA,SHA1}}.new", "*", _is_for_security),
        Sink("weak-hash", "cryptography.hazmat.primitives.hashes.{MD5,SHA1}", "*"),
        Sink("weak-hash", "hashlib.new", "*", _is_weak_name),
        Sink("fast-hash", f"hashlib.{{{_FAST_HASHES}}}", "0"),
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
        """random.{random,randint,randrange,getrandbits,randbytes,uniform,normalvariate,gauss}
        numpy.random.{randint,bytes} uuid.uuid1""": "predictable",
        "random.{choice,choices,sample} numpy.random.choice": "picked",
        "uuid.uuid4 secrets.{token_hex,token_bytes,token_urlsafe} os.urandom": "unpredictable",
    },
)
