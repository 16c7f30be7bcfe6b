from accounts.models import Role
from catalog.models.clusters import Cluster, ClusterEvent, Decision, DecisionMember, Membership
from catalog.models.datasets import Dataset, Import, Record, RecordVersion, Upload
from catalog.models.live import LivePair, LiveRecord, MatchRequest
from catalog.models.picks import Pick
from catalog.models.roles import Grant
from catalog.models.runs import Chunk, Job, ModelVersion, Run

__all__ = [
    "Chunk",
    "Cluster",
    "ClusterEvent",
    "Dataset",
    "Decision",
    "DecisionMember",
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
