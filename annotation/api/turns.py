"""A moderator's turn: one answer in, and the next tasks out.

It is the pages' own call. A dataset goes by its `uid`, under which a browser keeps the
answers that wait, so that any page can send them.
"""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.answers import receipts
from annotation.api.serializers import AnswerSerializer
from annotation.queue import leases
from annotation.views import cards
from catalog.accounts.guards import signed_in
from catalog.api.base import ApiView
from catalog.datasets import access
from catalog.errors import Refusal
from catalog.models import Dataset, Role


class SentAnswerSerializer(AnswerSerializer):
    task = serializers.CharField()
    request_id = serializers.CharField(max_length=100)


class TurnSerializer(serializers.Serializer):
    author = serializers.CharField(help_text="The id of the user whose page this is.")
    answer = SentAnswerSerializer(required=False)
    undo = serializers.BooleanField(default=False)
    purpose = serializers.ChoiceField(["", *cards.PURPOSES], default="")
    have = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text=(
            "The tasks whose cards the page has. Without it, none are handed out."
        ),
    )


@extend_schema(exclude=True)
class Turn(ApiView):
    def post(self, request: Request, uid: UUID) -> Response:
        try:
            dataset = access.admit(request._request, uid, Role.MODERATOR)
        except Http404:
            # A browser keeps answers that are forbidden, since a role may come back.
            if Dataset.objects.filter(uid=uid).exists():
                raise PermissionDenied from None
            return Response({"detail": _("The dataset is gone.")}, status.HTTP_410_GONE)
        given, user = self.given(TurnSerializer), signed_in(request)
        if given["author"] != str(user.pk):
            raise PermissionDenied(_("Someone else is signed in now."))
        with transaction.atomic():
            if answer := given.get("answer"):
                if not (task := dataset.tasks.filter(token=answer["task"]).first()):
                    raise Refusal(_("There is no such task."))
                receipts.save(task, user, answer, given["undo"])
            tasks = (
                leases.lease(dataset, user, cards.LOADED_AHEAD, given["purpose"])
                if "have" in given
                else None
            )
        try:
            reply: dict[str, Any] = {}
            if tasks is not None:
                new = [task for task in tasks if task.token not in given["have"]]
                reply = vars(leases.work_for(dataset, user)) | {
                    "order": [task.token for task in tasks],
                    "cards": {card["task"]: card for card in cards.of(dataset, new)},
                }
            return Response(reply)
        finally:
            # Last, or its thread would take the processor from this reply.
            if answer:
                receipts.apply_soon(dataset)
