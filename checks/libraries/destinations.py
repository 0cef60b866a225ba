"""Where a value ends up, which shows what a hash, a random number or a key is for."""

from __future__ import annotations

from review_agent.rule.tables import NOTHING, Call, Destination, Library, Source, Value, merge

_HTTP = "{requests,requests.Session,httpx,httpx.Client,httpx.AsyncClient,aiohttp.ClientSession}"
_DUMPS = "{json,yaml,pickle,toml,tomli_w}.dump yaml.safe_dump"


def _is_given_a_mark(call: Call) -> bool:
    return any(origin.source is Source.MARK for origin in call.origins())


def _file(call: Call) -> Value:
    return (call.argument(1, "fp", "file", "stream") if call.method.endswith("dump") else call.receiver) or NOTHING


def _is_to_a_file(call: Call) -> bool:
    return _file(call).name == "io.File" or call.method.startswith("write_")


def _data_and_file(call: Call) -> Value:
    file = _file(call)
    path = (file.items or {}).get(".name", file)
    marks = merge(origin for origin in file.origins if not origin.is_data)
    return Value(items={0: call.first, 1: Value(merge(path.origins, marks), text=path.text)})


DESTINATIONS = Library(
    modules="",
    sinks=(
        Destination(
            "sent",
            f"{_HTTP}.{{get,post,put,patch,delete,request}} urllib.request.{{Request,urlopen}} *.{{post,request}}",
            "*",
            _is_given_a_mark,
        ),
        Destination("verified", "{hmac,secrets}.compare_digest django.utils.crypto.constant_time_compare", "*"),
        Destination("fed", "hashlib.Hash.update", "*"),
        Destination("encrypted", "*.{encrypt,encryptor,encrypt_and_digest}", "*"),
        Destination("decrypted", "*.{decrypt,decryptor,decrypt_and_verify}", "*"),
        Destination(
            "encrypted",
            """{Crypto,Cryptodome}.Cipher.{AES,ChaCha20,ChaCha20_Poly1305}.new
            cryptography.hazmat.primitives.ciphers.modes.{GCM,CTR,CBC}""",
            "*",
            _is_given_a_mark,
        ),
        Destination(
            "stretched",
            """bcrypt.{hashpw,checkpw,kdf} hashlib.{scrypt,pbkdf2_hmac} argon2.PasswordHasher.{hash,verify}
            passlib.context.CryptContext.{hash,verify} passlib.hash.{bcrypt,argon2,scrypt,pbkdf2_sha256}.{hash,verify}
            werkzeug.security.{generate,check}_password_hash django.contrib.auth.hashers.{make,check}_password
            *.{set_password,generate_password_hash,check_password_hash,hashpw}""",
            "*",
        ),
        Destination("saved", "*.{save,commit}", "self"),
        Destination("certificate read", "*.{getpeercert,get_peer_certificate,get_unverified_chain}", "self"),
        # The contents of its value are the data and the file.
        Destination(
            "written",
            f"io.File.{{write,writelines}} {{*,pathlib.Path}}.{{write_text,write_bytes}} {_DUMPS}",
            _data_and_file,
            _is_to_a_file,
        ),
    ),
)
