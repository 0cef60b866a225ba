"""aiohttp's server, Tornado, Pyramid, Sanic, Bottle, Falcon and CherryPy."""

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
        "tornado.web.RequestHandler.request": "tornado.httputil.HTTPServerRequest",
    },
    sources="""tornado.web.RequestHandler.{get_argument,get_arguments,get_query_argument,get_query_arguments,
        get_body_argument,get_body_arguments,get_cookie,path_args,path_kwargs}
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

PYRAMID = Library(
    modules="pyramid webob",
    aliases={"webob.Request": "pyramid.request.Request"},
    request="pyramid.request.Request",
    sources="pyramid.request.Request.{params,GET,POST,matchdict,json,json_body,body,text,headers,cookies,referer}",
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
