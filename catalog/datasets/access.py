"""Who may do what on a dataset."""

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import Http404, HttpRequest
from django.utils.translation import gettext as _

from catalog.accounts.guards import require_admin, signed_in, token_of
from catalog.accounts.models import User
from catalog.models import Dataset, Grant, Role

# One role for every method, or a role by method.
Needs = Role | Mapping[str, Role]


def role_of(user: User, dataset: Dataset) -> Role | None:
    granted = dataset.grants.filter(user=user).values_list("role", flat=True)
    return _role(user, granted.first())


def _role(user: User, granted: int | None) -> Role | None:
    if not user.is_active:
        return None
    return Role.LEAD if user.is_superuser else Role(granted) if granted else None


def members(dataset: Dataset, at_least: Role = Role.VIEWER) -> QuerySet[User]:
    """The active people who have this role or a higher one, admins among them."""
    granted = dataset.grants.filter(role__gte=at_least).values("user")
    return User.objects.filter(
        Q(pk__in=granted) | Q(is_superuser=True), is_active=True
    ).order_by("username")


def visible_datasets(request: object) -> QuerySet[Dataset]:
    user, only = signed_in(request), token_of(request).dataset
    theirs = (
        Dataset.objects.all()
        if user.is_superuser
        else Dataset.objects.filter(grants__user=user)
    )
    return (theirs.filter(name=only) if only else theirs).order_by("name")


def may_create(request: object) -> bool:
    return signed_in(request).is_superuser and not token_of(request).is_scoped


def require_creating(request: object) -> None:
    require_admin(signed_in(request))
    if token_of(request).is_scoped:
        raise PermissionDenied(
            _("A token that is limited to a dataset or a role cannot create datasets.")
        )


def grant(dataset: Dataset, user: User, role: Role | None) -> None:
    """Give a person a role, or with None take it away. Their answers stay."""
    if role is None:
        dataset.grants.filter(user=user).delete()
    else:
        Grant.objects.update_or_create(
            dataset=dataset, user=user, defaults={"role": role}
        )


def admit(request: HttpRequest, name: str | UUID, needs: Needs) -> Dataset:
    """The dataset of a request, whose role is left on `request.role`.

    Unless `needs` says otherwise, reading takes a viewer and anything else a lead. To a
    person with no role, or a token for another dataset, the dataset does not exist.
    """
    named = Q(uid=name) if isinstance(name, UUID) else Q(name=name.replace("\0", " "))
    user, token = signed_in(request), token_of(request)
    granted = Grant.objects.filter(dataset=OuterRef("pk"), user=user).values("role")
    dataset = Dataset.objects.filter(named).annotate(granted=Subquery(granted)).first()
    role = _role(user, dataset.granted) if dataset else None
    if dataset is None or role is None or token.dataset not in ("", dataset.name):
        raise Http404
    cast(Any, request).role = min(role, Role(token.role or role))
    method = "GET" if request.method == "HEAD" else str(request.method)
    usual = Role.VIEWER if method == "GET" else Role.LEAD
    require(request, needs if isinstance(needs, Role) else needs.get(method, usual))
    return dataset


def has_role(request: object, at_least: Role) -> bool:
    """For a page or API request that was admitted to a dataset."""
    return getattr(request, "role", 0) >= at_least


def require(request: object, at_least: Role) -> None:
    if not has_role(request, at_least):
        raise PermissionDenied(
            _("Only a lead of this dataset can do that.")
            if at_least == Role.LEAD
            else _("Only a moderator or a lead of this dataset can do that.")
        )


def abilities(request: HttpRequest) -> dict[str, bool]:
    """A context processor, so that a page can leave out what the person cannot do."""
    return {
        "can_moderate": has_role(request, Role.MODERATOR),
        "can_lead": has_role(request, Role.LEAD),
    }
