"""Django and Django REST framework, apart from the ORM."""

from review_agent.rule.tables import Call, Check, Frame, Handler, Library, Sink, Value, facts, knowing, origins_of

from .responses import html_body

_CHECK_HOST = "Check it with `url_has_allowed_host_and_scheme(url, allowed_hosts={request.get_host()})` first."
_FORMAT_HTML = 'Let `format_html("<b>{}</b>", value)` do the formatting, which escapes.'


def _query_string(frame: Frame, call: Call) -> Value:
    """A `QueryDict` percent-encodes all that it holds."""
    return Value(knowing(call.origins(), facts.VALIDATED), "str")


def _escaped_arguments(call: Call) -> Value:
    """They are safe. Saying so shows the loss when `mark_safe` takes this call's place."""
    return Value(knowing(origins_of(call.inputs()[1:]), facts.safe_for("html")))


DJANGO = Library(
    modules="django rest_framework",
    aliases={
        "django.http.{request,response}": "django.http",
        "django.core.handlers.wsgi.WSGIRequest rest_framework.request.Request": "django.http.HttpRequest",
        "django.utils.{html.mark_safe,safestring.SafeString}": "django.utils.safestring.mark_safe",
        "django.views.generic.{base,edit,list,detail} django.views{,.generic}": "django.views.generic",
    },
    request="django.http.HttpRequest",
    sources="django.http.HttpRequest.{GET,POST,FILES,COOKIES,META,headers,body,data,query_params,read}",
    conventions={
        "class attribute": "_meta",
        "manager": "objects",
        "enum": "Choices",
        "number field": "IntegerField AutoField BooleanField UUIDField DecimalField",
        "development switch": "DEBUG",
    },
    routed="django.http.HttpRequest.{path,path_info,get_full_path}",
    trusted="django.urls.{reverse,reverse_lazy} django.template.loader.render_to_string django.shortcuts.render",
    passes="""django.utils.encoding.{force_str,force_text,force_bytes,smart_str,iri_to_uri}
        django.utils.safestring.mark_safe""",
    sanitisers={
        "django.utils.html.{escape,conditional_escape,format_html,format_html_join,escapejs,json_script}": "html",
        "django.utils.text.{slugify,get_valid_filename} django.utils.http.urlencode": "all",
        "django.contrib.auth.hashers.make_password": "all",
        "django.utils._os.safe_join": "path",
    },
    converters={"django.core.validators.{validate_slug,validate_ipv4_address,validate_ipv46_address}": "all"},
    checks=(Check("django.utils.http.{url_has_allowed_host_and_scheme,is_safe_url}", "redirect", argument="0 url"),),
    sinks=(
        Sink("html", "django.http.HttpResponse{,BadRequest,NotFound,Forbidden}", html_body(0, "content")),
        Sink("html", "django.utils.safestring.mark_safe django.utils.html.format_html", advice=_FORMAT_HTML),
        Sink("html", "django.utils.html.format_html", _escaped_arguments),
        Sink(
            "redirect",
            "django.shortcuts.redirect django.http.HttpResponse{Redirect,PermanentRedirect}",
            "0 to redirect_to",
            advice=_CHECK_HOST,
        ),
        Sink("redirect", "return.{get_success_url,get_redirect_url}", advice=_CHECK_HOST),
        Sink("template", "django.template.{Template,Engine.from_string}", "0 template_string", detail="sandboxed"),
        Sink("session", "django.http.HttpRequest.session.[]=", detail="key too"),
    ),
    handlers=(
        # A form that is shown again gives its widgets what the visitor has typed.
        Handler(
            bases="django.forms.{,widgets.}{Widget,TextInput,Textarea,HiddenInput,URLInput,EmailInput}",
            methods="render",
            parameters="typed",
            leading=1,
            supplied="attrs renderer choices",
        ),
    ),
    calls={"*.urlencode": _query_string},
)
