"""Who has which role on a dataset."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.accounts.models import User
from catalog.api.base import DatasetView
from catalog.datasets import access
from catalog.errors import Refusal
from catalog.models import Role


class MemberSerializer(serializers.Serializer):
    username = serializers.CharField(read_only=True)
    role = serializers.ChoiceField([role.name.lower() for role in Role])
    admin = serializers.BooleanField(read_only=True, help_text="Leads every dataset.")


class MemberView(DatasetView):
    needs = Role.LEAD

    def member(self, user: User) -> dict[str, object]:
        role = access.role_of(user, self.dataset) or Role.VIEWER
        return {
            "username": user.username,
            "role": role.name.lower(),
            "admin": user.is_superuser,
        }


@extend_schema(tags=["team"])
class Members(MemberView):
    @extend_schema(responses=MemberSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        page = self.paginate_queryset(access.members(self.dataset)) or []
        return self.get_paginated_response([self.member(user) for user in page])


@extend_schema(tags=["team"])
class OneMember(MemberView):
    @extend_schema(request=MemberSerializer, responses=MemberSerializer)
    def put(self, request: Request, name: str, username: str) -> Response:
        """Give someone who has an account a role."""
        role = Role[self.given(MemberSerializer)["role"].upper()]
        user = _person(User.objects.filter(is_active=True), username)
        access.grant(self.dataset, user, role)
        return Response(self.member(user))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str, username: str) -> Response:
        """Their answers stay."""
        access.grant(self.dataset, _person(User.objects.all(), username), None)
        return Response(status=status.HTTP_204_NO_CONTENT)


def _person(among: QuerySet[User], username: str) -> User:
    user = get_object_or_404(among, username=username)
    if user.is_superuser:
        raise Refusal("An admin leads every dataset, whatever role they are given.")
    return user
