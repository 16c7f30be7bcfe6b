"""The tables of the app `catalog`."""

from catalog.accounts.models import Role
from catalog.models.clusters import (
    Cluster,
    ClusterEvent,
    Decision,
    DecisionMember,
    Membership,
    Pick,
)
from catalog.models.datasets import Dataset, Grant, ModelVersion, Run
from catalog.models.jobs import Chunk, Job
from catalog.models.live import LivePair, LiveRecord, MatchRequest
from catalog.models.records import (
    Erasure,
    Example,
    Import,
    Record,
    RecordVersion,
    Upload,
)

__all__ = [
    "Chunk",
    "Cluster",
    "ClusterEvent",
    "Dataset",
    "Decision",
    "DecisionMember",
    "Erasure",
    "Example",
    "Grant",
    "Import",
    "Job",
    "LivePair",
    "LiveRecord",
    "MatchRequest",
    "Membership",
    "ModelVersion",
    "Pick",
    "Record",
    "RecordVersion",
    "Role",
    "Run",
    "Upload",
]
