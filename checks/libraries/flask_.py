"""Flask, Quart and Werkzeug."""

from review_agent.rule.tables import Call, Handler, Library, Sink

from .responses import file_name, html_body


def _saves_an_upload(call: Call) -> bool:
    """A storage's `save(name, content)` confines the name itself."""
    if len(call.arguments) > 1 and call.arguments[1].type != "number":
        return False
    is_named_by_it = any(origin.key[-1] == "filename" for origin in call.first.origins)
    return is_named_by_it or bool(call.receiver and call.receiver.is_remote)


FLASK = Library(
    modules="flask quart werkzeug flask_restful flask_restx flask_appbuilder",
    aliases={
        "quart flask.{globals,helpers,templating,wrappers}": "flask",
        "flask.request werkzeug.{Request,wrappers.Request}": "flask.Request",
        "flask.{Blueprint,Quart,current_app}": "flask.Flask",
        "werkzeug.{Response,wrappers.Response}": "flask.Response",
        "werkzeug.utils.redirect": "flask.redirect",
        "werkzeug.secure_filename": "werkzeug.utils.secure_filename",
    },
    request="flask.Request",
    returns={
        "flask.abort werkzeug.exceptions.abort": "never",
        "flask.{make_response,jsonify,redirect,send_file,send_from_directory}": "flask.Response",
    },
    sources="""flask.Request.{args,form,values,json,data,files,cookies,headers,query_string,stream,referrer,view_args,
        get_json,get_data,authorization,user_agent} flask_{restful,restx}.reqparse.RequestParser.parse_args""",
    holders="flask.{g,Flask}",
    routed="flask.Request.{path,full_path,url,base_url}",
    trusted="flask.Flask.config{,.get} flask.{url_for,render_template,jsonify}",
    sanitisers={
        "werkzeug.utils.secure_filename": "path shell argument html sql",
        "{flask,werkzeug.utils,werkzeug.security}.safe_join": "path",
        "werkzeug.security.generate_password_hash": "all",
        "flask.render_template_string": "html",
    },
    sinks=(
        Sink(
            "template",
            "flask.render_template_string",
            "0 source",
            advice='Keep the template fixed and pass the value: `render_template_string("{{ name }}", name=name)`.',
        ),
        Sink("path", "flask.send_file", file_name("path_or_file"), advice="Use `send_from_directory(folder, name)`."),
        Sink("path", "flask.send_from_directory", "0 directory"),
        Sink(
            "path",
            "*.save",
            "0 dst",
            _saves_an_upload,
            "Put the name through `werkzeug.utils.secure_filename`.",
        ),
        Sink("redirect", "flask.redirect", "0 location"),
        Sink("redirect", "flask.Response.headers.[]=", "location"),
        Sink("html", "flask.{Response,make_response}", html_body(0, "response")),
        Sink("session", "flask.session.[]=", detail="key too"),
        Sink(
            "debug",
            "flask.Flask.run",
            "*",
            lambda call: call.constant(2, "debug") is True,
            detail="Flask's debugger is on, and lets whoever reaches it run code",
        ),
    ),
    handlers=(Handler(decorators="flask.Flask.{errorhandler,app_errorhandler}", returns_html=True),),
)
