"""Calls that hold up an event loop, and calls that are slow to repeat, beyond plain files, processes and HTTP."""

from review_agent.rule.tables import Call, Library, Sink

_PASSLIB = "passlib.{context.CryptContext,hash.bcrypt,hash.argon2,hash.scrypt,hash.pbkdf2_sha256,hash.pbkdf2_sha512}"
PASSWORD_HASHES = f"""bcrypt.{{hashpw,checkpw,kdf}} hashlib.{{scrypt,pbkdf2_hmac}} {_PASSLIB}.{{hash,verify}}
    {{argon2.PasswordHasher,pwdlib.PasswordHash}}.{{hash,verify}}
    {{passlib.context.CryptContext,pwdlib.PasswordHash}}.verify_and_update
    werkzeug.security.{{generate,check}}_password_hash django.contrib.auth.hashers.{{make,check}}_password"""
_KEYS = """cryptography.hazmat.primitives.asymmetric.{rsa,dsa}.generate_private_key
    cryptography.hazmat.primitives.kdf.{pbkdf2.PBKDF2HMAC,scrypt.Scrypt}.{derive,verify}
    {Crypto,Cryptodome}.PublicKey.RSA.generate"""
_NETWORK = """socket.{gethostbyaddr,gethostbyname_ex,getfqdn} dns.resolver{,.Resolver}.{resolve,query}
    imaplib.IMAP4{,_SSL} poplib.POP3{,_SSL} ftplib.FTP{,_TLS}.{connect,login,retrbinary,storbinary}
    paramiko.SSHClient.{connect,exec_command} ldap3.Connection.{bind,search}
    {psycopg2,pymysql,MySQLdb,mysql.connector}.connect"""
_SERVICES = """django.core.mail.{send_mail,mail_admins,mail_managers} yt_dlp.YoutubeDL.{extract_info,download}
    elasticsearch.Elasticsearch.{search,index,bulk} minio.Minio.{put_object,fput_object,get_object,fget_object}
    huggingface_hub.{hf_hub_download,snapshot_download} litellm.{completion,embedding} ollama.{chat,generate}
    stripe.{Customer,Charge,PaymentIntent,Subscription,checkout.Session}.{create,retrieve,modify}"""
_FILES = """tempfile.TemporaryDirectory {zipfile.ZipFile,tarfile.TarFile}.extractall
    pandas.read_{csv,excel,parquet} {torch,joblib}.load"""
_NAMES = """pathlib.Path.{exists,is_file,is_dir,stat,mkdir,unlink,rmdir,rename,replace,touch,chmod,iterdir}
    os.{stat,listdir,scandir,mkdir,makedirs,remove,unlink,rmdir,rename,replace,chmod}
    os.path.{exists,isfile,isdir,getsize,getmtime} shutil.disk_usage"""


def _waits_for_workers(call: Call) -> bool:
    """Only a pool's `shutdown` takes `wait`, so the keyword tells it from a socket's."""
    is_a_pool = "wait" in call.keywords or call.name.startswith("concurrent.futures.")
    return is_a_pool and call.constant(0, "wait", default=True) is not False


BLOCKING_CALLS = Library(
    modules="",
    returns={"pwdlib.PasswordHash.recommended": "pwdlib.PasswordHash"},
    sinks=(
        Sink("blocking", f"{PASSWORD_HASHES} {_KEYS}", "*", detail="key"),
        Sink("blocking", _NETWORK, "*", detail="network"),
        Sink("blocking", _SERVICES, "*", detail="http"),
        Sink("blocking", _FILES, "*", detail="file"),
        Sink(
            "blocking",
            "psutil.cpu_percent",
            "*",
            lambda call: bool(call.constant(0, "interval", default=0)),
            detail="sleep",
        ),
        Sink(
            "blocking",
            "{*,concurrent.futures.ThreadPoolExecutor,concurrent.futures.ProcessPoolExecutor}.shutdown",
            "*",
            _waits_for_workers,
            detail="workers",
        ),
        Sink("brief wait", _NAMES, "*", detail="file"),
    ),
)

SLOW_TO_REPEAT = Library(
    modules="",
    sinks=(
        Sink(
            "fetch",
            "os.{walk,listdir,scandir} glob.{glob,iglob} pathlib.Path.{iterdir,glob,rglob}",
            "*",
            detail="folder scan",
        ),
        Sink(
            "fetch",
            """{importlib.metadata,importlib_metadata}.{entry_points,distributions,packages_distributions}
            pkg_resources.WorkingSet pkgutil.{iter_modules,walk_packages}""",
            "*",
            detail="scan of the installed packages",
        ),
        Sink(
            "fetch",
            """{spacy,torch,joblib}.load transformers.pipeline sentence_transformers.SentenceTransformer
            transformers.{AutoTokenizer,AutoModel}.from_pretrained ssl.create_default_context""",
            "*",
            detail="load",
        ),
    ),
)
