"""Rules state their evidence. This policy alone turns it into a confidence and a severity."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from review_agent.core.detection import Confidence, Detection, Severity


def rate(detection: Detection, team_severity: Severity | None = None) -> tuple[Confidence, Severity]:
    """Critical blocks a merge, so it takes complete evidence, or a team that has set the rule's severity itself."""
    confidence: Confidence = "possible" if detection.doubt else "likely" if detection.assumption else "proven"
    severity = team_severity or detection.severity
    is_earned = confidence == "proven" or (confidence == "likely" and team_severity is not None)
    return confidence, Severity.HIGH if severity is Severity.CRITICAL and not is_earned else severity


def rated(detections: Iterable[Detection]) -> list[Detection]:
    """With the policy's severities, so that pairing sees a defect grow worse when its last assumption goes."""
    return [it if (severity := rate(it)[1]) is it.severity else replace(it, severity=severity) for it in detections]
