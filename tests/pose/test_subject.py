"""Choosing and keeping a subject, with stand-ins for MediaPipe that report exactly who is in the scene."""

from types import SimpleNamespace

import numpy as np
import pytest

from pdscope.pose import subject
from pdscope.pose.mediapipe import Body
from pdscope.pose.skeleton import HandLandmarks, Skeleton
from pdscope.pose.subject import Detection, HandLocation, SubjectTracker

# Nose, then left and right shoulders, elbows, wrists, knuckles and hips, in trunk lengths from the neck.
LEFT = [(0.33, 0), (0.5, 0.5), (0.6, 0.2), (0.6, 0), (0.2, 1)]
BODY = np.array([(0, -0.5), *((side * x, y) for x, y in LEFT for side in (1, -1))])


def person(x, trunk_px=200):
    return Skeleton(BODY * trunk_px + (x, 250), np.ones(len(BODY)))


def hand(x, is_left):
    joints = np.tile([x, 300.0, 0], (21, 1))
    joints[9, 1] -= 46  # the palm of a hand 100 px long
    return HandLandmarks(joints, is_left)


def frame(*people, hands=(), time_s=0):
    return SimpleNamespace(size=(1280, 720), time_s=time_s, people=people, hands=list(hands))


@pytest.fixture(autouse=True)
def exact_models(monkeypatch):
    def axis(body):
        return body.neck + np.outer([1, -1], (0, body.trunk_px))

    def find_body(frame, near):
        near_it = (body for body in frame.people if abs(body.neck[0] - near[0, 0]) < 80)
        return next((Body(body, axis(body), hands=None) for body in near_it), None)

    monkeypatch.setattr(subject, "find_body", find_body)
    monkeypatch.setattr(subject, "find_people", lambda frame, region: list(map(axis, frame.people)))
    monkeypatch.setattr(subject, "find_hands", lambda frame, region: frame.hands)


def neck_x(tracker, *people, **more):
    body = tracker.locate(frame(*people, **more))
    return body and round(body.skeleton.neck[0])


def test_the_central_person_is_chosen_unless_a_box_says_otherwise():
    people = person(200, trunk_px=260), person(660)
    assert neck_x(SubjectTracker(), *people) == 660
    assert neck_x(SubjectTracker((0, 0, 400, 720)), *people) == 200
    assert neck_x(SubjectTracker((1000, 0, 200, 720)), *people) is None


def test_the_subject_is_kept_and_never_exchanged_for_someone_else():
    tracker = SubjectTracker()
    assert neck_x(tracker, person(640), person(200)) == 640 and tracker.multiple_people
    assert neck_x(tracker, person(540, trunk_px=300), person(700)) == 700
    assert neck_x(tracker, person(200)) is None
    assert neck_x(tracker, person(200), person(710)) == 710


def test_someone_alone_is_followed_across_a_cut_which_is_noted():
    tracker = SubjectTracker()
    assert [neck_x(tracker, person(x), time_s=time) for time, x in enumerate([640, 300])] == [640, 300]
    assert (tracker.jumps_s, tracker.multiple_people) == ([1], False)


def test_hands_without_a_body_keep_their_sides():
    tracker = SubjectTracker()
    both_left = tracker.detect(frame(hands=[hand(900, True), hand(300, True)])).hands
    assert {side: each.wrist[0] for side, each in both_left.items()} == {"right": 300, "left": 900}
    later = tracker.detect(frame(hands=[hand(320, True)])).hands
    assert (later["right"].wrist[0], later["left"].wrist[0], later["left"].joints) == (320, 900, None)


def test_a_region_without_landmarks_is_a_hand_only_if_it_has_the_faces_hue():
    hands = {"left": HandLocation(np.zeros(2), np.ones(2), 50), "right": HandLocation.of(hand(0, False))}
    detection = Detection(None, hands, face_colour=np.array([150, 110, 150]))
    shaded_skin, cardboard = np.array([90, 113, 147]), np.array([150, 85, 160])
    assert detection.is_hand("left", shaded_skin) and not detection.is_hand("left", cardboard)
    assert detection.is_hand("right", cardboard)
