"""Print the routes of `main.py` in the working folder, as its framework's own resolver lists them."""

import inspect
import json
import sys
from importlib import import_module

VERBS = ("get", "post", "put", "patch", "delete")


def name_of(thing):
    thing = inspect.unwrap(thing)
    return f"{thing.__module__}.{thing.__qualname__}".replace(".<locals>", "")


def of_class(pattern, view, verbs=VERBS):
    return [(pattern, verb.upper(), f"{name_of(view)}.{verb}") for verb in verbs if hasattr(view, verb)]


def django():
    import django
    from django.conf import settings
    from django.urls import get_resolver

    settings.configure(**{name: value for name, value in vars(import_module("main")).items() if name.isupper()})
    django.setup()
    return django_patterns("/", get_resolver().url_patterns)


def django_patterns(prefix, entries):
    for entry in entries:
        pattern = prefix + str(entry.pattern).removeprefix("^").removesuffix("$")
        if hasattr(entry, "url_patterns"):
            yield from django_patterns(pattern, entry.url_patterns)
            continue
        view = entry.callback
        class_ = getattr(view, "view_class", None) or getattr(view, "cls", None)
        if view.__module__.startswith("ninja"):
            yield from ninja_operations(pattern, view)
        elif hasattr(view, "actions"):
            yield from ((pattern, verb.upper(), f"{name_of(class_)}.{name}") for verb, name in view.actions.items())
        elif class_ and class_.__qualname__ == "WrappedAPIView":
            name = f"{class_.__module__}.{class_.__name__}"
            yield from ((pattern, verb.upper(), name) for verb in class_.http_method_names)
        elif class_:
            yield from of_class(pattern, class_, class_.http_method_names)
        elif entry.name != "api-root":
            yield pattern, "*", name_of(view)


def ninja_operations(pattern, view):
    [path_view] = [it for it in inspect.getclosurevars(view).nonlocals.values() if hasattr(it, "operations")]
    for operation in path_view.operations:
        spelt = pattern.replace("<", "{").replace(">", "}")
        yield from ((spelt, method, name_of(operation.view_func)) for method in operation.methods)


def flask():
    app = import_module("main").app
    for rule in app.url_map.iter_rules():
        view = app.view_functions[rule.endpoint]
        if hasattr(view, "view_class"):
            yield from of_class(rule.rule, view.view_class, [method.lower() for method in rule.methods])
        elif not view.__module__.startswith("flask"):
            yield from ((rule.rule, method, name_of(view)) for method in rule.methods)


def starlette(prefix="", routes=None):
    from fastapi.routing import iter_route_contexts

    for route in iter_route_contexts(import_module("main").app.routes if routes is None else routes):
        pattern = prefix + route.path
        if inner := getattr(route, "routes", None):
            yield from starlette(pattern, inner)
        elif inspect.isclass(route.endpoint):
            yield from of_class(pattern, route.endpoint)
        else:
            yield from ((pattern, method, name_of(route.endpoint)) for method in route.methods)


def aiohttp():
    for route in import_module("main").app.router.routes():
        if inspect.isclass(route.handler):
            yield from of_class(route.resource.canonical, route.handler)
        else:
            yield route.resource.canonical, route.method, name_of(route.handler)


def tornado():
    from tornado.web import RequestHandler

    for rule in import_module("main").app.wildcard_router.rules:
        own = [verb for verb in VERBS if getattr(rule.target, verb) is not getattr(RequestHandler, verb)]
        yield from of_class(rule.matcher.regex.pattern.removesuffix("$"), rule.target, own)


if __name__ == "__main__":
    sys.path[0] = ""
    print(json.dumps([row for row in globals()[sys.argv[1]]() if row[1] not in ("HEAD", "OPTIONS")]))
