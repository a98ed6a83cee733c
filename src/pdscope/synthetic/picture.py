"""Paints what stays still: the room, the chair, and people but for their arms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from pdscope.core.sides import SIDES
from pdscope.synthetic import limbs
from pdscope.synthetic.arms import Arm
from pdscope.synthetic.camera import RGB_TO_YUV, margin
from pdscope.synthetic.person import Person, View
from pdscope.synthetic.scene import Scene

Colour = np.ndarray | tuple[float, float, float]
Points = np.ndarray | Sequence[tuple[float, float]]
LEGS_CM = {True: 90, False: 52}  # from the hips to the floor, standing or not


@dataclass(frozen=True, eq=False)
class Brush:
    """Paints, in centimetres, on an upright plane at depth `z`."""

    image: np.ndarray
    view: View
    light: np.ndarray
    z: float = 0.0

    def pixels(self, points: Points) -> np.ndarray:
        return self.view.project(np.column_stack([points, np.full(len(points), self.z)]))

    def shape(self, points: Points, colour: Colour) -> None:
        corners = np.rint(16 * self.pixels(points)).astype(np.int32)
        cv2.fillPoly(self.image, [corners], np.clip(colour, 0, 255).tolist(), cv2.LINE_AA, shift=4)

    def box(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        self.shape([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour)

    def oval(self, x: float, y: float, rx: float, ry: float, colour: Colour) -> None:
        self.shape(_oval(x, y, rx, ry), colour)

    def line(self, points: Points, width: float, colour: Colour) -> None:
        thickness = max(round(width * float(self.view.px_per_cm(np.array([0, 0, self.z])))), 1)
        corners = np.rint(16 * self.pixels(points)).astype(np.int32)
        rgb = np.clip(colour, 0, 255).tolist()
        cv2.polylines(self.image, [corners], False, rgb, thickness, cv2.LINE_AA, shift=4)

    def region(self, points: Points) -> tuple[slice, slice]:
        pixels = np.clip(self.pixels(points), 0, self.image.shape[1::-1])
        (left, top), (right, bottom) = np.floor(pixels.min(0)).astype(int), np.ceil(pixels.max(0)).astype(int)
        return slice(top, bottom), slice(left, right)

    def solid(self, outline: np.ndarray, colour: np.ndarray, wearer: Person | None = None) -> None:
        """A shape that is shaded as if round; with a wearer, it has their shirt's print and folds."""
        rows, columns = self.region(outline)
        patch = self.image[rows, columns]
        if not patch.size:
            return
        mask = np.zeros(patch.shape[:2], np.uint8)
        corners = np.rint(16 * (self.pixels(outline) - (columns.start, rows.start))).astype(np.int32)
        cv2.fillPoly(mask, [corners], (255,), cv2.LINE_AA, shift=4)
        origin, scale = self.pixels([(0, 0)])[0], self.view.px_per_cm(np.array([0, 0, self.z]))
        x = ((np.arange(columns.start, columns.stop) - origin[0]) / scale).astype(np.float32)[None]
        y = ((np.arange(rows.start, rows.stop) - origin[1]) / scale).astype(np.float32)[:, None]
        across = np.clip((x - outline[:, 0].mean()) / np.ptp(outline[:, 0]) * 2, -1, 1)
        shade = 0.68 + 0.3 * np.sqrt(1 - 0.9 * across**2) + 0.2 * self.light[0] * across + 0 * y
        paint = colour.astype(np.float32)
        if wearer:
            sag = y + 0.004 * x**2 + 0.3 * np.sin(0.3 * x + 0.2 * y)
            bands = [np.clip(0.5 + 2 * np.cos(2 * np.pi * at / wearer.print_cm), 0, 1) for at in (sag, x)]
            mix = (bands[0] + bands[1]) / 2 if wearer.checked else bands[0]
            paint = paint + mix[..., None] * (wearer.shirt_print - colour).astype(np.float32)
            folds = np.sin(0.5 * y + 2 * np.sin(0.17 * x + wearer.trunk))
            shade = shade + 0.035 * folds * np.sin(0.21 * x + 0.1 * y)
        cover = mask[..., None] / np.float32(255)
        patch[:] = np.clip(patch + cover * (paint * shade[..., None] - patch), 0, 255)

    def capsules(self, capsules: np.ndarray) -> None:
        x, y, layers = limbs.expose(capsules, self.light)
        patch = self.image[max(y, 0) : max(y + layers.shape[1], 0), max(x, 0) : max(x + layers.shape[2], 0)]
        seen = layers[:, max(-y, 0) :, max(-x, 0) :][:, : patch.shape[0], : patch.shape[1]].transpose(1, 2, 0)
        rgb = seen[..., :3] @ np.linalg.inv(RGB_TO_YUV).T.astype(np.float32)
        patch[:] = np.clip(patch * (1 - seen[..., 3:]) + rgb + 0.5, 0, 255)


def paint(scene: Scene, person: Person, view: View, light: np.ndarray) -> np.ndarray:
    """The still picture in RGB, with the camera's margin around it."""
    border = margin(scene.camera)
    width, height = np.add(scene.camera.size, 2 * border)
    brush = Brush(np.empty((height, width, 3), np.uint8), replace(view, centre=view.centre + border), light)
    floor = person.trunk + LEGS_CM[scene.standing]
    _room(brush, floor, scene.rng("room", scene.room_seed))
    if scene.bystander:
        _bystander(brush, floor, scene)
    if not scene.standing:
        _chair(brush, person, floor, scene)
    _figure(brush, person, floor, scene.standing)
    face = brush.image[brush.region([(-9, -31), (9, -9)])]
    if scene.face == "blurred":
        face[:] = cv2.GaussianBlur(face, (0, 0), face.shape[1] / 9)
    elif scene.face == "boxed":
        face[:] = 0
    return cv2.GaussianBlur(brush.image, (3, 3), 0.6)


def _oval(x: float, y: float, rx: float, ry: float) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, 48)
    return np.column_stack([x + rx * np.cos(angle), y + ry * np.sin(angle)])


def _room(brush: Brush, floor: float, rng: np.random.Generator) -> None:
    wall, colour = replace(brush, z=rng.uniform(90, 170)), rng.uniform(150, 220) + rng.uniform(-18, 18, 3)
    wall.box(-900, -900, 1800, 1800, colour)
    wall.box(-900, floor, 1800, 900, rng.uniform(70, 160) * np.array([1.1, 1, rng.uniform(0.7, 1.05)]))
    wall.box(-900, floor - 9, 1800, 9, colour * 0.75)
    for x in np.arange(-260, 260, 85) + rng.uniform(-12, 12):
        thing, trim = rng.choice(["door", "window", "poster", "shelves", "nothing"]), rng.uniform(60, 190, 3)
        wood = trim.mean() * np.array([1.15, 0.95, 0.72])
        if thing == "door":
            wall.box(x, floor - 205, 78, 205, wood * 0.7)
            wall.box(x + 5, floor - 200, 68, 200, wood)
            wall.box(x + 10, floor - 102, 12, 2.5, (205, 205, 210))
        elif thing == "window":
            wall.box(x, floor - 195, 72, 105, (235, 235, 230))
            for slat in range(16):
                wall.box(x + 4, floor - 191 + 6.1 * slat, 64, 4.2, (178, 200, 222))
        elif thing == "poster":
            top = floor - rng.uniform(150, 180)
            wall.box(x + 10, top, 50, 62, trim * 0.5)
            wall.box(x + 12, top + 2, 46, 58, (228, 226, 218))
            for dx, dy, wide, high in rng.uniform((15, 5, 5, 1), (38, 44, 17, 12), (9, 4)):
                wall.box(x + dx, top + dy, wide, high, rng.uniform(50, 210, 3))
        elif thing == "shelves":
            shelves = rng.integers(2, 6)
            wall.box(x, floor - 36 * shelves - 3, 72, 36 * shelves + 3, wood)
            for base in floor - 3 - 36 * np.arange(shelves):
                wall.box(x + 3, base - 33, 66, 33, wood * 0.45)
                for book, high in enumerate(rng.uniform(18, 30, rng.integers(4, 14))):
                    wall.box(x + 4 + 4.6 * book, base - high, 4, high, rng.uniform(40, 200, 3))
    for cells, strength in ((5, 0.05), (160, 0.008)):  # uneven light, then the plaster's grain
        field = np.clip(128 * (1 + strength * rng.standard_normal((cells, cells))), 0, 255).astype(np.uint8)
        smooth = cv2.resize(field, brush.image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        cv2.multiply(brush.image, cv2.merge([smooth] * 3), brush.image, scale=1 / 128)


def _chair(brush: Brush, person: Person, floor: float, scene: Scene) -> None:
    colour, seat = scene.rng("chair", scene.room_seed).uniform(35, 105, 3), person.trunk + 8
    replace(brush, z=14).box(-25, 8, 50, seat - 8, colour)
    front = replace(brush, z=-24)
    front.box(-25, seat - 3, 50, 7, colour * 0.85)
    for side in (-1, 1):
        front.box(side * 24 - 1.5, seat, 3, floor - seat, (70, 70, 74))
        if scene.posture == "armrests":
            x, y = side * (person.shoulder + 9), person.upper_arm + 5
            front.box(x - 1.5, y, 3, seat - y + 2, (70, 70, 74))
            _limb(brush, (x, y, 12), (x, y, -22), (2.8, 2.8), colour)


def _bystander(brush: Brush, floor: float, scene: Scene) -> None:
    rng = scene.rng("bystander")
    other = Person.draw(rng)
    x, standing = rng.choice([-1, 1]) * rng.uniform(62, 80), scene.standing or rng.random() < 0.3
    to_floor = other.trunk + LEGS_CM[standing]
    place = np.array([x, floor - to_floor, 70])
    brush = replace(brush, view=replace(brush.view, position=brush.view.position - place))
    if not standing:
        _chair(brush, other, to_floor, scene)
    _figure(brush, other, to_floor, standing)
    for side in SIDES:
        arm = Arm(Scene(scene.seed, "lap", standing=standing), other, brush.view, side)
        brush.capsules(limbs.arm_capsules(other, brush.view, *arm.at(np.zeros(1))))


def _limb(brush: Brush, a: tuple, b: tuple, radii: tuple[float, float], rgb: np.ndarray) -> None:
    ends, back = (np.array([a], float), np.array([b], float)), np.array([[0, -0.7, -0.7]])
    brush.capsules(limbs.capsule(brush.view, ends, radii, back, limbs.Surface(rgb, rgb))[None])


def _figure(brush: Brush, person: Person, floor: float, standing: bool) -> None:
    hips, wide, girth = person.trunk, person.shoulder, person.girth
    if person.hairstyle in ("long", "bob"):
        brush.oval(0, -18, 10.2, 15.5 if person.hairstyle == "long" else 12.5, person.hair * 0.85)
    brush.solid(_oval(0, hips + 1, 17 * girth, 10), person.trousers)
    for side in (-1, 1):
        knee = (side * 10, hips + 42, -2) if standing else (side * 13, hips + 3, -42)
        ankle = (side * 11, floor - 7, knee[2] + 3)
        _limb(brush, ankle, (side * 13, floor - 4, knee[2] - 12), (4.2, 4.2), np.array([48, 42, 40]))
        _limb(brush, knee, ankle, (6 * girth, 4.4), person.trousers * 0.9)
        _limb(brush, (side * 8.5, hips + 2, 0), knee, (8.6 * girth, 6.2 * girth), person.trousers)
    half = [(5.5, -8), (wide - 3, -5.2), (wide + 1.5, -3), (wide + 1, 6), (16 * girth, 16)]
    half += [(14.8 * girth**1.5, 0.68 * hips), (17 * girth, hips - 5), (9, hips - 3)]
    brush.solid(np.vstack([half, np.multiply(half, (-1, 1))[::-1]]), person.shirt, person)
    neck = [(4.9, -15), (5.2, -8), (6, -6.8), (4, -3), (1.5, -1.6)]
    brush.solid(np.vstack([neck, np.multiply(neck, (-1, 1))[::-1]]), person.skin * 0.86)
    _head(brush, person)


def _head(brush: Brush, person: Person) -> None:
    skin, eyes = person.skin, -21.0
    for side in (-1, 1):
        brush.oval(side * 7.7, eyes + 1.4, 1.3, 2.8, skin * 0.78)
    outline = _oval(0, eyes, 7.7, 11.3)
    outline[:, 0] *= 1 - 0.12 * np.clip((outline[:, 1] - eyes) / 11.3, 0, 1)
    brush.solid(outline, skin)
    if person.hairstyle != "bald":
        crown, hairline = _oval(0, eyes - 1, 8.4, 11.4)[24:], _oval(0.3, eyes - 1, 7.1, 6.2)[24:]
        brush.shape(np.vstack([crown, hairline[::-1]]), person.hair)
    for side in (-1, 1):
        x = side * 3.15
        brush.oval(x, eyes - 0.2, 2.0, 1.2, skin * 0.8)
        brush.oval(x, eyes, 1.4, 0.55, (226, 222, 216))
        brush.oval(x, eyes, 0.58, 0.58, (62, 46, 36))
        brush.oval(x, eyes, 0.24, 0.24, (12, 12, 12))
        brush.line(_oval(x, eyes, 1.45, 0.6)[24:], 0.18, skin * 0.3)
        brush.line(_oval(x, eyes - 1.5, 2.0, 0.7)[27:45], 0.45, np.minimum(person.hair, skin) * 0.6)
        brush.line([(side * 0.7, eyes + 1), (side * 1.6, eyes + 3.7)], 0.25, skin * 0.82)
        brush.oval(side * 0.85, eyes + 4.1, 0.5, 0.26, skin * 0.45)
        if person.glasses:
            brush.line(_oval(x, eyes + 0.1, 2.6, 1.8), 0.2, (45, 40, 40))
    brush.oval(0, eyes + 7, 2.5, 0.85, skin * (0.82, 0.58, 0.6))
    brush.line([(-2.5, eyes + 6.85), (0, eyes + 7), (2.5, eyes + 6.85)], 0.18, skin * 0.35)
