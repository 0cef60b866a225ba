"""Where frameworks and their extensions say who is signed in."""

import ast

from review_agent.rule.guarding import kept_on
from review_agent.rule.tables import Frame, Library, Value, principal


def _kept(frame: Frame, holder: Value, name: str, node: ast.expr) -> Value | None:
    """`g.user`, where a hook has put the principal there."""
    found = kept_on(frame.engine, holder.name.rpartition(".")[2], name)
    return principal(frame, node, *filter(None, [found.text])) if found else None


PRINCIPALS = Library(
    modules="flask_login flask_security flask_user flask_jwt_extended flask_jwt flask_praetorian aiohttp_security crum",
    principals="""{django.http.HttpRequest,starlette.requests.Request,web.Request}.{user,auth}
        django.http.HttpRequest.auser django.contrib.auth.{get_user,aget_user} crum.get_current_user
        flask_{login,login.utils,security,security.core,user,praetorian}.current_user
        flask_jwt_extended.{current_user,get_current_user,get_jwt_identity,get_jwt,get_jwt_claims,get_raw_jwt}
        flask_jwt.current_identity flask_httpauth.HTTP{Basic,Token,Digest}Auth.{current_user,username}
        tornado.web.RequestHandler.current_user pyramid.request.Request.{authenticated_userid,identity,user}
        aiohttp_security.authorized_userid""",
    aliases={"starlette.requests.Request.state": "starlette.state"},
    holdings={"flask.g starlette.state": _kept},
    sessions="""flask.session cherrypy.session
        {django.http.HttpRequest,starlette.requests.Request,pyramid.request.Request,web.Request}.session""",
)
