"""What sets a row's fields from input: model forms, model serializers and `setattr`."""

from __future__ import annotations

from review_agent.rule.tables import Call, FormKind, Library, Sink, Value


def _object_and_name(call: Call) -> Value:
    return Value(items={0: Value(type=call.first.type), 1: call.arguments[1]})


def _is_by_a_chosen_name(call: Call) -> bool:
    return len(call.arguments) == 3 and call.arguments[1].is_remote


MODEL_FORMS = Library(
    modules="",
    sinks=(Sink("attribute", "builtins.setattr", _object_and_name, _is_by_a_chosen_name),),
    providers=(
        FormKind(
            "ModelForm UserChangeForm UserCreationForm CreateView UpdateView", "CreateView", "UpdateView", "form_valid"
        ),
        FormKind(
            "{,Hyperlinked}ModelSerializer",
            "{,List}CreateAPIView CreateModelMixin",
            "ModelViewSet Update{APIView,ModelMixin} RetrieveUpdate{,Destroy}APIView",
            "perform_update update partial_update put patch",
            data_keyword="data",
            chooser="get_serializer_class",
        ),
    ),
)
