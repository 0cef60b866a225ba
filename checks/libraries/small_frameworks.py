"""aiohttp's server, Tornado, Twisted, Pyramid, Sanic, Bottle, Falcon, CherryPy, web.py and Frappe."""

from review_agent.rule.tables import Handler, Library, Sink

from .responses import html_body

AIOHTTP = Library(
    modules="aiohttp",
    aliases={
        "aiohttp.{web_request,web_response,web_exceptions}": "aiohttp.web",
        "aiohttp.web.View.request": "aiohttp.web.Request",
    },
    request="aiohttp.web.Request",
    sources="aiohttp.web.Request.{query,query_string,rel_url,match_info,headers,cookies,json,text,read,post,multipart}",
    routed="aiohttp.web.Request.{path,path_qs,raw_path}",
    sinks=(
        Sink("html", "aiohttp.web.Response", html_body(0, "text", "body", by_default=False)),
        Sink(
            "redirect",
            "aiohttp.web.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect,PermanentRedirect}",
            "0 location",
        ),
        Sink("path", "aiohttp.web.FileResponse", "0 path"),
    ),
)

TORNADO = Library(
    modules="tornado",
    aliases={
        "tornado.websocket.WebSocketHandler": "tornado.web.RequestHandler",
        """{jupyter_server,notebook}.base.handlers.{API,Authenticated,Jupyter,IPython}Handler
            jupyterhub.handlers.{,base.}BaseHandler""": "tornado.web.RequestHandler",
        "tornado.web.RequestHandler.request": "tornado.httputil.HTTPServerRequest",
    },
    sources="""tornado.web.RequestHandler.{get_argument,get_arguments,get_query_argument,get_query_arguments,
        get_body_argument,get_body_arguments,get_cookie,path_args,path_kwargs,get_json_body}
        tornado.httputil.HTTPServerRequest.{body,arguments,query_arguments,body_arguments,files,headers,query,uri,path}""",
    decodes="tornado.escape.{json_decode,url_unescape,to_unicode}",
    sanitisers={"tornado.escape.xhtml_escape": "html", "tornado.escape.url_escape": "all"},
    sinks=(
        Sink("html", "tornado.web.RequestHandler.{write,finish}", html_body(0, "chunk"), detail="streamed"),
        Sink("redirect", "tornado.web.RequestHandler.redirect", "0 url"),
        Sink(
            "cookie", "tornado.web.RequestHandler.set_cookie", "*", lambda call: call.constant(None, "secure") is False
        ),
    ),
    handlers=(Handler(bases="tornado.websocket.WebSocketHandler", methods="on_message", parameters="all"),),
)

_TWISTED_REQUEST = "twisted.web.server.Request"
TWISTED = Library(
    modules="twisted klein",
    aliases={"twisted.web.{http.Request,iweb.IRequest}": _TWISTED_REQUEST},
    request=_TWISTED_REQUEST,
    sources=f"{_TWISTED_REQUEST}.{{args,content,getHeader,getCookie,uri,postpath}}",
    sinks=(
        Sink("html", f"{_TWISTED_REQUEST}.write", html_body(0, "data"), detail="streamed"),
        Sink("redirect", f"twisted.web.util.{{redirectTo,Redirect}} {_TWISTED_REQUEST}.redirect"),
        Sink("path", "twisted.web.static.File twisted.python.filepath.FilePath"),
        Sink("url", "twisted.web.client.{Agent,RedirectAgent,BrowserLikeRedirectAgent}.request", "1 uri"),
        Sink("url", "twisted.web.client.{getPage,downloadPage}", "0 url"),
    ),
    handlers=(
        Handler(
            bases="twisted.web.resource.Resource",
            methods="render render_*",
            request=_TWISTED_REQUEST,
            returns_html=True,
        ),
    ),
)

PYRAMID = Library(
    modules="pyramid webob",
    aliases={"webob.Request": "pyramid.request.Request"},
    request="pyramid.request.Request",
    sources="""pyramid.request.Request.{params,GET,POST,matchdict,json,json_body,body,body_file,text,headers,cookies,
        referer,referrer,query_string}""",
    sinks=(
        Sink("html", "pyramid.response.Response", html_body(0, "body", "text")),
        Sink(
            "redirect", "pyramid.httpexceptions.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect}", "0 location"
        ),
        Sink("path", "pyramid.response.FileResponse", "0 path"),
        Sink("session", "pyramid.request.Request.session.[]=", detail="key too"),
    ),
)

SANIC = Library(
    modules="sanic",
    aliases={
        "sanic.request.Request": "sanic.Request",
        "sanic.Blueprint": "sanic.Sanic",
        **{f"sanic.{name}": f"sanic.response.{name}" for name in ("html", "redirect", "file")},
    },
    request="sanic.Request",
    sources="sanic.Request.{args,form,json,body,files,headers,cookies,query_string,query_args,match_info}",
    sinks=(
        Sink("html", "sanic.response.html", "0 body"),
        Sink("redirect", "sanic.response.redirect", "0 to"),
        Sink("path", "sanic.response.{file,file_stream}", "0 location"),
    ),
)

BOTTLE = Library(
    modules="bottle",
    returns={"bottle.abort": "never"},
    sources="bottle.request.{query,forms,params,json,body,files,headers,cookies,GET,POST,get_cookie,get_header,query_string}",
    sanitisers={"bottle.html_escape bottle.template": "html"},
    sinks=(
        Sink("redirect", "bottle.redirect", "0 url"),
        Sink("html", "bottle.HTTPResponse", html_body(0, "body")),
        Sink("template", "bottle.template", when=lambda call: "\0" in call.first.text or call.first.is_remote),
        Sink("path", "bottle.static_file", "1 root"),
    ),
)

FALCON = Library(
    modules="falcon",
    aliases={"falcon.asgi.Request": "falcon.Request"},
    sources="""falcon.Request.{params,get_param,get_param_as_list,get_param_as_json,media,get_media,stream,bounded_stream,
        headers,get_header,cookies,query_string}""",
    sinks=(
        Sink(
            "redirect", "falcon.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect,PermanentRedirect}", "0 location"
        ),
    ),
    handlers=(
        Handler(signature="req resp", parameters="route", types={"req": "falcon.Request", "resp": "falcon.Response"}),
    ),
)

CHERRYPY = Library(
    modules="cherrypy",
    sources="cherrypy.request.{params,json,body,headers,cookie,query_string}",
    sinks=(
        Sink("redirect", "cherrypy.HTTPRedirect", "0 urls"),
        Sink("path", "cherrypy.lib.static.{serve_file,serve_download}", "0 path"),
        Sink("session", "cherrypy.session.[]=", detail="key too"),
    ),
)

WEB_PY = Library(
    modules="",
    sources="web.{input,data,cookies}",
    sinks=(Sink("redirect", "web.{seeother,redirect,found,tempredirect}", "0 url"),),
)

FRAPPE = Library(
    modules="frappe",
    aliases={"frappe.local": "frappe", "frappe.request": "flask.Request"},
    returns={"frappe.throw": "never"},
    sources="frappe.form_dict",
    passes="frappe.parse_json frappe.utils.cstr",
    sanitisers={
        "frappe.db.escape": "sql",
        "frappe.utils.{cint,flt,getdate}": "all",
        "frappe.utils.escape_html": "html",
    },
    sinks=(Sink("sql", "frappe.db.{sql,sql_list}", "0 query"),),
    handlers=(Handler(decorators="frappe.whitelist", parameters="all", converts=True),),
)
