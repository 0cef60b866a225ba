"""Calls that take long although they block no event loop, and the decorators that spare a function its work."""

from review_agent.rule.tables import Caches, Library, Sink

_VERBS = "get,post,put,patch,delete,head,request,stream"
_STORAGE = "django.core.files.storage"

SLOW_CALLS = Library(
    modules="",
    aliases={f"{_STORAGE}.{{default_storage,FileSystemStorage,DefaultStorage}}": f"{_STORAGE}.Storage"},
    returns={f"{_STORAGE}.storages.create_storage": f"{_STORAGE}.Storage"},
    sinks=(
        Sink("effect", f"{{httpx.AsyncClient,aiohttp.ClientSession}}.{{{_VERBS}}} aiohttp.request", "*", detail="http"),
        Sink("effect", f"{_STORAGE}.Storage.{{open,save,delete,listdir}}", "*", detail="storage"),
        Sink("effect", "shutil.{copy,copy2,copyfile,copytree,move,rmtree}", "*", detail="storage"),
        Sink(
            "effect",
            """flask_mail.Mail.send
            django.core.mail.{EmailMessage,EmailMultiAlternatives}.send smtplib.SMTP{,_SSL}.{sendmail,send_message}""",
            "*",
            detail="network",
        ),
        Sink("effect", "asyncio.create_subprocess_{exec,shell}", "*", detail="process"),
        Sink("effect", "asyncio.sleep", "*", lambda call: call.constant(0) != 0, detail="sleep"),
        Sink("effect", "builtins.input getpass.getpass click.{prompt,confirm} *.prompt_async", "*", detail="prompt"),
    ),
    providers=(
        Caches(
            results="""functools.cache {functools,backports.functools_lru_cache}.lru_cache async_lru.alru_cache
                cachetools.{cached,cachedmethod} cachetools.func.{ttl,lru,lfu,fifo,rr}_cache aiocache.cached
                cache_memoize.cache_memoize joblib.Memory.cache streamlit.cache_{data,resource}
                flask_caching.Cache.{cached,memoize} diskcache.{Cache,FanoutCache}.memoize *.cache_on_arguments""",
            properties="""{functools,django.utils.functional,werkzeug.utils,cached_property,propcache}.cached_property
                pyramid.decorator.reify sqlalchemy.util.memoized_property""",
        ),
    ),
)
