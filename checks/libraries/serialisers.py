"""Loaders that can run code, and XML parsers."""

from __future__ import annotations

import ast

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Check,
    Class,
    Frame,
    Instance,
    Library,
    Sink,
    Source,
    Value,
    Writers,
    last_name,
    mutate,
    up_to,
)

_USE_JSON = "Use a format that holds only data, such as JSON, or check an HMAC of the bytes before loading them."
_PICKLES = "{pickle,dill,cloudpickle}"
_SAFE_YAML = ("SafeLoader", "BaseLoader", "RoundTripLoader", "SafeConstructor")


def _load_yaml(frame: Frame, call: Call) -> Value:
    loader = call.argument(1, "Loader")
    names = [loader.name] if loader else ["yaml.Loader"]
    if loader and isinstance(loader.type, Class):
        names = frame.project.outside_bases(loader.type)
    is_unsafe = any(name.startswith("yaml.") for name in names) and not any(name.endswith(_SAFE_YAML) for name in names)
    stream = call.argument(0, "stream") or NOTHING
    if is_unsafe and not any(name.endswith("FullLoader") and not stream.is_remote for name in names):
        frame.emit(_YAML, call.node, stream, call)
    return Value(stream.origins)


def _ruamel(frame: Frame, call: Call) -> Value:
    kinds = call.keywords.get("typ", NOTHING)
    is_unsafe = any(it.text == "unsafe" for it in (kinds, *kinds.contents()))
    return Value(type="ruamel.yaml.UnsafeYAML" if is_unsafe else "ruamel.yaml.YAML")


def _load_ruamel(frame: Frame, call: Call) -> Value:
    stream, loader = call.argument(0, "stream") or NOTHING, call.argument(1, "Loader")
    if loader is None or loader.name.endswith((".Loader", "UnsafeLoader")):
        frame.emit(_RUAMEL, call.node, stream, call)
    return Value(stream.origins)


def _left_alone(switch: Value | None) -> object:
    """A switch's constant, or else the default of the parameter or the constructor's parameter that it holds."""
    if switch is None or switch.is_constant or len(switch.origins) != 1:
        return switch and switch.constant
    origin = switch.origins[0]
    function = origin.place.function if origin.source is Source.PARAMETER else None
    if function and len(origin.path) == 1:
        methods = [it for it in function.module.functions if it.owner and it.owner is function.owner]
        function = next((it for it in methods if it.name == "__init__"), None)
    default = function.defaults.get(origin.path[-1] if origin.path else origin.root.label) if function else None
    return default.value if isinstance(default, ast.Constant) else None


def _unpickler(frame: Frame, call: Call) -> Value | None:
    """A subclass that decides which classes may be loaded is the documented way to make pickle safe."""
    instance = call.receiver.type if call.receiver else None
    if isinstance(instance, Instance) and frame.project.class_member(instance.class_, "find_class"):
        return Value(frame.unknown(call.node).origins)
    return None


def _signed(call: Call) -> Value:
    """The data from which one side of a comparison was made as a MAC. Comparing two tokens vouches for no data."""
    macs = [it for it in call.arguments if any(origin.root[:2] == (Source.MARK, "mac") for origin in it.origins)]
    origins = [origin for mac in macs for origin in mac.origins]
    return Value(tuple(it._replace(key=up_to(it.key, "hex", "digest", "hexdigest") or it.key) for it in origins))


_RUAMEL = Sink("deserialise", "", advice='Load it with `YAML(typ="safe")`.')
_YAML = Sink("deserialise", "yaml.unsafe_load{,_all}", "0 stream", advice="Use `yaml.safe_load`.", detail="yaml")
LOADERS = Library(
    modules="pickle yaml torch numpy joblib dill cloudpickle jsonpickle zmq pandas",
    aliases={
        "cPickle _pickle six.moves.cPickle pickle5": "pickle",
        "ray.cloudpickle pyspark.cloudpickle srsly.cloudpickle": "cloudpickle",
        "sklearn.externals.joblib": "joblib",
        "oyaml": "yaml",
    },
    reads="pickle.{load,loads} marshal.loads",
    passes="ruamel.yaml.{safe_load,YAML.load,YAML.load_all} yaml.safe_load_all",
    sanitisers={f"{_PICKLES}.dumps marshal.dumps yaml.{{dump,safe_dump}}": "deserialise"},
    checks=(
        Check("{hmac,secrets}.compare_digest django.utils.crypto.constant_time_compare", "deserialise", True, _signed),
    ),
    providers=(
        Writers(f"{_PICKLES}.{{dump,dumps,Pickler}} {{marshal,joblib}}.dump marshal.dumps torch.save *.to_pickle"),
    ),
    sinks=(
        Sink(
            "deserialise",
            f"{_PICKLES}.{{load,loads,Unpickler}} jsonpickle.{{decode,loads}}",
            "0 file data",
            advice=_USE_JSON,
        ),
        Sink("deserialise", "marshal.{load,loads}", advice=_USE_JSON),
        Sink(
            "deserialise",
            "joblib.load pandas.read_pickle dill.{load_session,load_module} {mmcv,mmengine}.load_pickle",
            "0 filename filepath_or_buffer",
            advice=_USE_JSON,
            detail="path",
        ),
        Sink("deserialise", "numpy.loads srsly.pickle_loads pyarrow.deserialize", advice=_USE_JSON),
        Sink("deserialise", "yaml.full_load{,_all}", "0 stream", advice=_YAML.advice, detail="remote only"),
        Sink("deserialise", "{hydra.utils.instantiate,logging.config.dictConfig,torch.jit.load}", detail="remote only"),
        Sink(
            "deserialise",
            "{,tensorflow.}keras.{models,saving}.load_model",
            "0 filepath",
            lambda call: call.constant(None, "safe_mode") is False,
            "Leave `safe_mode` on.",
            "path",
        ),
        Sink(
            "deserialise",
            "*.{load_local,deserialize_from_bytes}",
            "0 folder_path serialized",
            lambda call: call.constant(None, "allow_dangerous_deserialization") is True,
            _USE_JSON,
            "store",
        ),
        Sink("deserialise", "shelve.open", advice=_USE_JSON, detail="store"),
        Sink("restricted-load", "torch.load", "0 f", lambda call: call.constant(None, "weights_only") is True),
        Sink(
            "deserialise",
            "torch.load",
            "0 f",
            lambda call: call.omits(None, "weights_only") or _left_alone(call.keywords.get("weights_only")) is False,
            "Pass `weights_only=True`, or keep weights as safetensors.",
            "path",
        ),
        Sink(
            "deserialise",
            "numpy.load",
            "0 file",
            lambda call: _left_alone(call.argument(2, "allow_pickle")) is True,
            "Leave `allow_pickle` off, and keep only plain arrays in the file.",
            "path",
        ),
        _YAML,
    ),
    calls={
        "yaml.{load,load_all}": _load_yaml,
        "pickle.Unpickler.__init__": _unpickler,
        "ruamel.yaml.YAML": _ruamel,
        "ruamel.yaml.{load,load_all,UnsafeYAML.load,UnsafeYAML.load_all}": _load_ruamel,
    },
)

_EXTERNAL = ".resolves-entities"
_NO_ENTITIES = "Pass a parser made with `XMLParser(resolve_entities=False, no_network=True)`."
_DEFUSE = "Parse it with `defusedxml`, which refuses entity declarations."


def _lxml_parser(frame: Frame, call: Call) -> Value:
    choice = call.constant(None, "resolve_entities", default="default")
    return Value(type="lxml.etree.XMLParser").with_item(_EXTERNAL, Value(constant=choice))


def _set_feature(frame: Frame, call: Call) -> Value:
    feature = call.first.name + call.first.text
    is_external = "external_ges" in feature or "external-general" in feature
    if is_external and call.receiver and isinstance(call.node.func, ast.Attribute):
        mutate(frame, call.node.func.value, call.receiver.with_item(_EXTERNAL, call.argument(1) or NOTHING))
    return NOTHING


def _entities(call: Call) -> object:
    """True if the parser fetches external entities, "default" if nobody has said, and anything else if not."""
    parser = call.receiver if call.name.endswith(("Parser.parse", "Parser.feed")) else call.argument(1, "parser")
    if parser is None:
        return call.constant(None, "resolve_entities", default="default")
    setting = (parser.items or {}).get(_EXTERNAL)
    return setting.constant if setting else None


def _is_left_as_it_comes(call: Call) -> bool:
    return _entities(call) == "default"


def _is_told_not_to(call: Call) -> bool:
    return _entities(call) not in (None, True, "default")


def _is_xpath(call: Call) -> bool:
    return last_name(call.node.func) == "xpath" or "[" in call.first.text


_DEFUSED = "defusedxml.{ElementTree,cElementTree,minidom,lxml,sax}.{parse,fromstring,parseString,XML}"
_LXML = "lxml.{etree,objectify}.{parse,fromstring,fromstringlist,XML,XMLID,iterparse} lxml.etree.XMLParser.feed"
_STANDARD = """xml.etree.ElementTree.{parse,fromstring,XML,iterparse} xml.dom.{minidom,pulldom}.{parse,parseString}
    xml.sax.{parse,parseString,Parser.parse,Parser.feed}"""
XML = Library(
    modules="xml lxml elementpath defusedxml",
    aliases={"xml.etree.cElementTree": "xml.etree.ElementTree"},
    returns={"xml.sax.make_parser": "xml.sax.Parser"},
    reads=_STANDARD,
    sanitisers={_DEFUSED: "xml"},
    sinks=(
        Sink("xml", f"{_LXML} {_STANDARD}", "0 source text", lambda call: _entities(call) is True, _DEFUSE, "external"),
        Sink("xml", _LXML, "0 source text", _is_left_as_it_comes, _NO_ENTITIES, "lxml"),
        Sink("xml", "xmltodict.parse", when=lambda call: call.constant(None, "disable_entities") is False),
        # Whether a parser refuses entities, so that a change to one that does not is seen.
        Sink("xml-parser", _LXML, "0 source text", _is_left_as_it_comes, _NO_ENTITIES),
        Sink("xml-parser", _STANDARD, "0 source text", _is_left_as_it_comes, _DEFUSE),
        Sink("xml-parser", _DEFUSED, detail="defused"),
        Sink("xml-parser", _LXML, "0 source text", _is_told_not_to, detail="defused"),
        Sink("xpath", "lxml.etree.{XPath,ETXPath}", "0 path"),
        Sink("xpath", "*.{xpath,findall,findtext,iterfind}", "0 _path", _is_xpath),
        Sink("xpath", "elementpath.{select,iter_select}", "1 path"),
    ),
    calls={
        "lxml.etree.{XMLParser,XMLPullParser,ETCompatXMLParser} lxml.objectify.makeparser": _lxml_parser,
        "xml.sax.Parser.setFeature": _set_feature,
    },
)
