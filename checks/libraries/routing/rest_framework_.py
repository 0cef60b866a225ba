"""Django REST framework's routers, view sets and actions."""

import ast
from collections.abc import Iterator

from review_agent.rule.routing import Action, Declaration, Framework, Layer, Reader, Router, Term, View, groups
from review_agent.rule.tables import Class, Function, dotted, last_name

from .django_ import VIEW

_ON_THE_LIST = {"list": "GET", "create": "POST"}
_ON_ONE = {"retrieve": "GET", "update": "PUT", "partial_update": "PATCH", "destroy": "DELETE"}


def _routed(reader: Reader, router: Term, view: View) -> Iterator[Action]:
    """The patterns that `router.register(prefix, view)` makes, apart from those with a format suffix."""
    end = "" if reader.constant(reader.argument(router, "trailing_slash")) in (False, "") else "/"

    def setting(name: str) -> str:
        return reader.text(reader.setting(view.target, name)) if isinstance(view.target, Class) else ""

    key = setting("lookup_url_kwarg") or setting("lookup_field") or "pk"
    one = f"/(?P<{key}>{setting('lookup_value_regex') or '[^/.]+'})"
    for place, actions in (("", _ON_THE_LIST), (one, _ON_ONE)):
        yield from (
            Action(name, (verb,), place + end) for name, verb in actions.items() if view.has(reader.project, name)
        )
    for action, is_detail in _extra_actions(reader, view):
        yield action._replace(suffix=f"{one if is_detail else ''}/{action.suffix}{end}")


def _unrouted(reader: Reader, view: View) -> Iterator[Action]:
    bases = reader.project.outside_bases(view.target) if isinstance(view.target, Class) else []
    standard = {**_ON_THE_LIST, **_ON_ONE} if any("ViewSet" in base for base in bases) else {}
    yield from (Action(name, (verb,)) for name, verb in standard.items() if view.has(reader.project, name))
    yield from (action for action, _ in _extra_actions(reader, view))


def _extra_actions(reader: Reader, view: View) -> Iterator[tuple[Action, bool]]:
    """Each `@action`, with whether it is on one object."""
    project = reader.project
    bases = project.ancestors(view.target) if isinstance(view.target, Class) else ()
    methods = [it for base in bases if isinstance(base, Class) for it in base.module.functions if it.owner is base]
    methods = [it for it in methods if it.node.decorator_list and view.method(project, it.name) is it]
    for method in methods:
        for node in method.node.decorator_list:
            call = Term(method.module, node, method.parent)
            name = reader.resolve(call.at(node.func)) if isinstance(node, ast.Call) else None
            if isinstance(name, str) and name.startswith("rest_framework.") and name.endswith(".action"):
                given = reader.argument(call, "0 methods")
                verbs = tuple(reader.text(it).upper() for it in reader.elements(given)) if given else ("GET",)
                path = reader.text(reader.argument(call, "2 url_path")) or method.name
                action = Action(method.name, verbs, path, (Layer("view", name, method.module, node, method.parent),))
                is_detail = bool(reader.constant(reader.argument(call, "1 detail")))
                yield from ((it, is_detail) for it in (action, *_mapped(action, methods)))


def _mapped(action: Action, methods: list[Function]) -> Iterator[Action]:
    """`@password.mapping.delete` gives the action `password` a handler for another method."""
    for method in methods:
        for node in method.node.decorator_list:
            if dotted(node).startswith(f"{action.name}.mapping."):
                yield action._replace(name=method.name, methods=(last_name(node).upper(),))


REST_FRAMEWORK = Framework(
    name="rest_framework",
    modules="rest_framework rest_framework_nested",
    signs="DefaultRouter SimpleRouter",
    syntax=groups,
    handler=VIEW,
    routers=(Router("rest_framework.{Default,Simple}Router rest_framework_nested.{Default,Simple}Router"),),
    declarations=(Declaration("register", "0 prefix", "1 viewset", methods="", actions=_routed),),
    inherited={
        "rest_framework.{APIView,GenericAPIView,ViewSet,GenericViewSet,ViewSetMixin}": "",
        "rest_framework.{List,Retrieve}APIView": "get",
        "rest_framework.{CreateAPIView,ObtainAuthToken}": "post",
        "rest_framework.UpdateAPIView": "put patch",
        "rest_framework.DestroyAPIView": "delete",
        "rest_framework.ListCreateAPIView": "get post",
        "rest_framework.RetrieveUpdateAPIView": "get put patch",
        "rest_framework.RetrieveDestroyAPIView": "get delete",
        "rest_framework.RetrieveUpdateDestroyAPIView": "get put patch delete",
        "rest_framework.ModelViewSet": "list create retrieve update partial_update destroy",
        "rest_framework.ReadOnlyModelViewSet": "list retrieve",
        "rest_framework.ListModelMixin": "list",
        "rest_framework.CreateModelMixin": "create",
        "rest_framework.RetrieveModelMixin": "retrieve",
        "rest_framework.UpdateModelMixin": "update partial_update",
        "rest_framework.DestroyModelMixin": "destroy",
    },
    unregistered=_unrouted,
    limiters={"rest_framework.api_view": "GET"},
    view_decorators="rest_framework.api_view",
)
