"""Select one person, track them from key frame to key frame, and locate their hands."""

from dataclasses import dataclass, replace

import numpy as np

from pdscope.pose.mediapipe import Body, BodyAxis, find_body, find_hands, find_people
from pdscope.pose.skeleton import ARMS, SHOULDERS, HandLandmarks, Joint, Skeleton
from pdscope.video.frame import Frame, Region

Box = tuple[float, float, float, float]

_SKIN_TOLERANCE = 11  # levels of U and V


@dataclass(frozen=True)
class HandLocation:
    """Where a hand is. Its joints are known unless it is blurred or points at the camera."""

    centre: np.ndarray
    wrist: np.ndarray
    length_px: float
    joints: np.ndarray | None = None  # (21, 2)
    measured_px: float = np.nan  # its length by its own joints

    @classmethod
    def of(cls, hand: HandLandmarks) -> "HandLocation":
        return cls(hand.centre, hand.joints[0, :2], hand.length_px, hand.joints[:, :2], hand.length_px)

    def within(self, region: Region) -> "HandLocation":
        """The same location in the pixels of a crop."""
        joints = None if self.joints is None else region.inside(self.joints)
        centre, wrist = region.inside(self.centre), region.inside(self.wrist)
        return HandLocation(centre, wrist, self.length_px / region.step, joints)


@dataclass(frozen=True)
class Detection:
    """The subject in one frame."""

    body: Skeleton | None
    hands: dict[str, HandLocation]
    face_colour: np.ndarray | None = None  # the face's YUV

    def is_hand(self, side: str, colour: np.ndarray) -> bool:
        """Whether a region of this YUV is the hand, not an occluder: it has landmarks, or the face's hue."""
        if self.hands[side].joints is not None:
            return True
        return self.face_colour is not None and np.hypot(*(colour - self.face_colour)[1:]) < _SKIN_TOLERANCE

    def distractors(self, side: str) -> list[HandLocation]:
        """What might be taken for part of one hand: the other hand, its own forearm, and the face."""
        own, others = self.hands[side], [location for name, location in self.hands.items() if name != side]
        elbow = None if self.body is None else self.body.points[ARMS[side][1]]
        towards_elbow = own.wrist - own.centre if elbow is None else elbow - own.wrist
        forearm = own.wrist + 0.55 * own.length_px * towards_elbow / (np.linalg.norm(towards_elbow) + 1e-9)
        others.append(HandLocation(forearm, forearm, 0.55 * own.length_px))
        if self.body is not None:
            nose = self.body.points[Joint.NOSE]
            others.append(HandLocation(nose, nose, 0.55 * self.body.size_px))
        return others


class SubjectTracker:
    """The person in `box`, or else the largest and most central one."""

    def __init__(self, box: Box | None = None) -> None:
        self._box = box
        self._body: Body | None = None
        self._hands_alone: dict[str, HandLocation] = {}
        self.multiple_people = False
        self.jumps_s: list[float] = []

    def locate(self, frame: Frame) -> Body | None:
        """The subject's body, near where it last was or else by a new search."""
        body = self._track(frame) or self._redetect(frame)
        self._body = body or self._body
        return body

    def detect(self, frame: Frame) -> Detection:
        """The subject's body and hands, or hands alone where no body is detected."""
        if (body := self.locate(frame)) is not None:
            skeleton = body.skeleton.facing_camera()
            hands = {side: location for side in ARMS if (location := _locate_hand(frame, skeleton, side))}
            confirmed = any(location.joints is not None for location in hands.values())
            if confirmed or not self._is_close_hand(skeleton, find_hands(frame, self._view(frame))):
                return Detection(skeleton, hands, _face_colour(frame, skeleton))
            self._body, self.multiple_people = None, False
        if self._body is not None and self.multiple_people:  # any hands might be someone else's
            return Detection(None, {})
        hands = self._assign_sides(find_hands(frame, self._view(frame)))
        # A hand that is not detected, because it is blurred or too near, is looked for where it was.
        known = self._hands_alone.items()
        missed = {side: HandLocation(last.centre, last.wrist, last.length_px) for side, last in known}
        self._hands_alone |= hands
        return Detection(None, missed | hands)

    def _is_close_hand(self, skeleton: Skeleton, hands: list[HandLandmarks]) -> bool:
        """The body model can take a hand that fills the picture for a small person."""
        known = [hand.length_px for hand in hands] + [last.length_px for last in self._hands_alone.values()]
        return max(known, default=0) > skeleton.size_px

    def _track(self, frame: Frame) -> Body | None:
        body = self._body and find_body(frame, self._body.axis)
        return body if body and self._body and _separation(body, self._body) < 1 else None

    def _redetect(self, frame: Frame) -> Body | None:
        view = self._view(frame)
        bodies = self._bodies(frame, find_people(frame, view), rounds=2)
        # Whoever was found may be a clinician, beside a patient who is far off or whose face is hidden.
        if not any(_is_central_and_frontal(body.skeleton, view) for body in bodies):
            bodies += self._bodies(frame, find_people(frame, _central_region(view, frame.size)), rounds=2)
        if not any(_is_central_and_frontal(body.skeleton, view) for body in bodies) and not self._hands_alone:
            guessed = self._bodies(frame, _guessed_axes(view), rounds=3)
            bodies += [body for body in guessed if any(body.skeleton.shows(arm[:3]) for arm in ARMS.values())]
        bodies = [body for body in bodies if not self._is_close_hand(body.skeleton, [])]
        if not bodies:
            return None
        best = max(bodies, key=lambda body: _prominence(body.skeleton, view))
        self.multiple_people |= any(_separation(body, best) > 1 for body in bodies)
        if (last := self._body) is None:
            return best
        nearest = min(bodies, key=lambda body: _separation(body, last))
        if _separation(nearest, last) >= 1:
            if self.multiple_people:
                return None
            self.jumps_s.append(frame.time_s)
        return nearest

    def _bodies(self, frame: Frame, axes: list[BodyAxis], rounds: int) -> list[Body]:
        bodies = [body for axis in axes if (body := _converge(frame, axis, rounds))]
        if self._box is None:
            return bodies
        corner, size = np.reshape(self._box, (2, 2))
        return [body for body in bodies if (np.abs(body.skeleton.neck - corner - size / 2) <= size / 2).all()]

    def _view(self, frame: Frame) -> Region:
        if self._box is None:
            return Region.whole(frame.size, 640)
        corner, size = np.reshape(self._box, (2, 2))
        return Region.around(corner + size / 2, size / 2, frame.size, Region.step_for(size.max(), 320))

    def _assign_sides(self, hands: list[HandLandmarks]) -> dict[str, HandLocation]:
        """Sides for hands without a body: by the last location, else by handedness, else left to right."""
        sides = []
        for hand in hands:
            away = {s: float(np.linalg.norm(p.centre - hand.centre)) for s, p in self._hands_alone.items()}
            near = [side for side in sorted(away, key=away.__getitem__) if away[side] < hand.length_px]
            sides.append(near[0] if near else "left" if hand.is_left else "right")
        if len(set(sides)) < len(sides):
            hands, sides = sorted(hands, key=lambda hand: hand.centre[0]), ["right", "left"]
        return {side: HandLocation.of(hand) for side, hand in zip(sides, hands, strict=True)}


def _separation(body: Body, other: Body) -> float:
    """How far a body is from another, for that one's size. Above 1, they may be two people."""
    return float(np.linalg.norm(body.skeleton.neck - other.skeleton.neck) / (0.6 * other.skeleton.size_px))


def _face_colour(frame: Frame, skeleton: Skeleton) -> np.ndarray:
    nose = Region.around(skeleton.points[Joint.NOSE], 0.07 * skeleton.size_px, frame.size, 2)
    return np.median(frame.yuv(nose), axis=(1, 2))


def _off_centre(skeleton: Skeleton, view: Region) -> float:
    return abs((skeleton.neck[0] - view.x) / view.width - 0.5)


def _is_central_and_frontal(skeleton: Skeleton, view: Region) -> bool:
    return _off_centre(skeleton, view) < 0.12 and skeleton.faces_camera


def _prominence(skeleton: Skeleton, view: Region) -> float:
    centrality = np.exp(-((_off_centre(skeleton, view) / 0.3) ** 2))
    facing = 1 if skeleton.faces_camera else 0.5
    return float(skeleton.size_px * centrality * facing * (0.2 + skeleton.confidence.mean()))


def _central_region(view: Region, size: tuple[int, int]) -> Region:
    """The middle of the view, in which a distant person is large enough to be detected."""
    centre = np.array([view.x + view.width / 2, view.y + view.height / 2])
    return Region.around(centre, max(view.width, view.height) / 4, size, max(view.step // 2, 1))


def _guessed_axes(view: Region) -> list[BodyAxis]:
    """Where a person without a visible face would be: seen to the hips, to the knees, or whole."""
    x = view.x + view.width / 2
    return [
        np.array([[x, view.y + hips * view.height], [x, view.y + top * view.height]])
        for hips, top in ((0.9, 0.05), (0.65, 0.1), (0.5, 0.2))
    ]


def _converge(frame: Frame, axis: BodyAxis, rounds: int) -> Body | None:
    """Iterate the landmark model on its own refined axis. A false detection does not converge."""
    necks = []
    for _ in range(rounds):
        body = find_body(frame, axis)
        if body is None:
            return None
        skeleton, axis = body.skeleton, body.axis
        necks.append(skeleton.neck)
    steady = np.linalg.norm(necks[-1] - necks[-2]) < 0.15 * skeleton.size_px
    return body if steady and any(skeleton.shows([joint]) for joint in SHOULDERS) else None


def _locate_hand(frame: Frame, skeleton: Skeleton, side: str) -> HandLocation | None:
    """Run the hand model around the body model's hand, whose location is the fallback."""
    elbow, wrist, knuckles = ARMS[side][1:]
    other = skeleton.points[ARMS["right" if side == "left" else "left"][3]]
    centre, length = skeleton.points[knuckles], 0.42 * skeleton.size_px
    if (np.abs(centre - np.array(frame.size) / 2) > np.array(frame.size) / 2 + length / 2).any():
        return None

    def distance(hand: HandLandmarks, point: np.ndarray = centre) -> float:
        return float(np.linalg.norm(hand.centre - point))

    # The body model can draw an arm that points at the camera too long, so look nearer the elbow too.
    for around in (centre, (centre + skeleton.points[elbow]) / 2):
        region = Region.around(around, 1.4 * length, frame.size, Region.step_for(length, 80))
        own = [
            hand
            for hand in find_hands(frame, region)
            if distance(hand, around) < length
            and distance(hand) < distance(hand, other)
            and 0.5 < hand.length_px / length < 2.2
        ]
        if own:
            # A hand that points at the camera passes for a small one.
            location = HandLocation.of(min(own, key=distance))
            return replace(location, length_px=max(location.length_px, 0.9 * length))
    return HandLocation(centre, skeleton.points[wrist], length) if skeleton.shows([wrist]) else None
