"""Ideas that live in a name alone: a privilege, a credential, and a guard whose code is out of sight."""

from __future__ import annotations

import re

_WORD = re.compile(r"[A-Z]?[a-z]{1,40}|[A-Z]{1,40}(?![a-z])")


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ADMINISTRATOR = _set("admin admins administrator administrators superuser superusers superadmin sysadmin staff")
_PRIVILEGE = _ADMINISTRATOR | _set(
    """perm perms permission permissions permitted role roles scope scopes group groups privilege privileges can may
    allowed access acl right rights moderator manager owner authorized authorised authorize authorise"""
)
_CREDENTIAL = _set("authorization token apikey signature secret jwt bearer auth hmac password session sessionid")
_SIGNED_IN = _set(
    """id pk uid sub identity name username email user object authenticated active logged login auth authed current
    is get in first one or none scalar scalars token credentials valid"""
)
_ASKS_WHO = _set("login auth authenticated authentication authenticate authed jwt token protected protect signin")
_OPENS = _set("not no non optional exempt public anonymous unauthenticated any skip")


def words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(name))


def names_a_privilege(name: str) -> bool:
    return not _PRIVILEGE.isdisjoint(words(name))


def names_administrators(name: str) -> bool:
    found = words(name)
    return not _ADMINISTRATOR.isdisjoint(found) and _OPENS.isdisjoint(found)


def names_an_opening(name: str) -> bool:
    """As `is_public` and `login_exempt` do."""
    found = words(name)
    return bool(found & {"public", "anonymous", "unauthenticated"} or (found & _OPENS and found & _ASKS_WHO))


def names_a_credential(name: str) -> bool:
    found = words(name)
    return (not _CREDENTIAL.isdisjoint(found) or {"api", "key"} <= found) and found.isdisjoint({"csrf", "page", "next"})


def only_identifies(attribute: str) -> bool:
    """Whether an attribute of the principal, such as `id` or `is_active`, says no more than that there is one."""
    return words(attribute) <= _SIGNED_IN


def kind_by_name(name: str) -> str:
    """What a decorator, base class or dependency from an unknown package probably asks for."""
    found = words(name)
    if not _OPENS.isdisjoint(found):
        return ""
    if not (_PRIVILEGE - {"can", "may", "manager", "group", "groups", "allowed"}).isdisjoint(found):
        return "permission"
    return "login" if not _ASKS_WHO.isdisjoint(found) or {"current", "user"} <= found or {"api", "key"} <= found else ""
