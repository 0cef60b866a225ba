"""How the ORMs and the generic views pick out one row."""

from __future__ import annotations

from review_agent.rule.tables import GenericViews, Library, QueryForms, Rows, Value

from .django_querysets import QuerySet
from .sqlalchemy_ import Query


def _of_django(value: Value) -> Rows | None:
    return Rows(value.type.model, value.type.manager) if isinstance(value.type, QuerySet) else None


def _of_sqlalchemy(value: Value) -> Rows | None:
    return Rows(value.type.model) if isinstance(value.type, Query) else None


_DJANGO = QueryForms(
    _of_django,
    narrows="filter",
    takes_one="{,a}get {,a}first last {,a}get_object_or_404 {,a}get_list_or_404",
    gives_no_row="{,a}{exists,count,aggregate,create,get_or_create,update_or_create}",
    changes="{,a}{delete,update}",
    keeps_all="annotate alias prefetch_related order_by",
    deletes="{,a}delete",
    saves="{,a}save",
    scoped_managers="django_scopes.ScopedManager django_multitenant.models.TenantManager",
)
_SQLALCHEMY = QueryForms(
    _of_sqlalchemy,
    narrows="filter filter_by where",
    takes_one="get get_or_404 get_one first first_or_404 one one_or_none one_or_404 scalar scalar_one{,_or_none}",
    gives_no_row="count exists",
    saves="commit flush",
    runs="execute exec scalar scalars unique all",
    changes="delete update sqlmodel_update populate_obj",
)
_DJANGO_VIEWS = GenericViews(
    "django",
    reading="DetailView",
    changing="UpdateView DeleteView",
    source="queryset model",
    source_method="get_queryset",
    fetch_method="get_object",
    key_option="slug_field",
    hooks="setup dispatch get post delete form_valid get_context_data get_form get_form_kwargs",
    tests="test_func has_permission",
    given_the_row="form_valid",
    row_keywords="instance",
)
_REST_VIEWS = GenericViews(
    "rest_framework",
    reading="RetrieveAPIView RetrieveModelMixin ReadOnlyModelViewSet",
    changing="{Update,Destroy}{APIView,ModelMixin} Retrieve{Update,Destroy,UpdateDestroy}APIView ModelViewSet",
    source="queryset",
    source_method="get_queryset",
    fetch_method="get_object",
    key_option="lookup_field",
    hooks="initial dispatch check_object_permissions retrieve update destroy perform_{update,destroy} get put delete",
    given_the_row="perform_update perform_destroy check_object_permissions has_object_permission",
    policies="permission_classes get_permissions filter_backends",
    policy_methods="has_object_permission filter_queryset",
    default_policies=(
        ("permission_classes", "REST_FRAMEWORK", "DEFAULT_PERMISSION_CLASSES"),
        ("filter_backends", "REST_FRAMEWORK", "DEFAULT_FILTER_BACKENDS"),
    ),
    checking="check_object_permissions DjangoObjectPermissions",
)
ROW_ACCESS = Library(modules="django_filters braces", providers=(_DJANGO, _SQLALCHEMY, _DJANGO_VIEWS, _REST_VIEWS))
