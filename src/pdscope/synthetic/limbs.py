"""Draws limbs as shaded, tapering capsules, whose edges and texture move by fractions of a pixel."""

from typing import NamedTuple

import numpy as np
from numba import njit

from pdscope.synthetic.arms import ELBOW, SHOULDER, WRIST
from pdscope.synthetic.camera import Sprite, to_yuv
from pdscope.synthetic.person import Person, View

F = np.float32  # the inner loop stays in single precision, so that it vectorises twice as wide
ZERO, HALF, ONE, TWO = F(0), F(0.5), F(1), F(2)
LANES = 16
FAR = 1e3


class Surface(NamedTuple):
    colour: np.ndarray  # RGB
    second: np.ndarray  # of the print, or of the palm and nails
    print_cm: float = 0.0  # 0 for skin
    checked: bool = False
    crease: float = 0.0  # how dark the folds at the joint are
    nail: bool = False


def capsule(
    view: View, ends: tuple[np.ndarray, np.ndarray], radii: tuple[float, float], back: np.ndarray, on: Surface
) -> np.ndarray:
    """One row of numbers for each time, as `_draw` reads them."""
    columns = [
        np.column_stack([view.project(end), end[:, 2], radius * view.px_per_cm(end)])
        for end, radius in zip(ends, radii, strict=True)
    ]
    length = np.linalg.norm(ends[1] - ends[0], axis=-1)
    looks = np.array([np.mean(radii), *to_yuv(on.colour), *to_yuv(on.second), *on[2:]])
    scale = view.px_per_cm((ends[0] + ends[1]) / 2)
    return np.column_stack([*columns, scale, back, length, np.tile(looks, (len(scale), 1))]).astype(F)


def arm_capsules(person: Person, view: View, joints: np.ndarray, back: np.ndarray) -> np.ndarray:
    """An array of (times, capsules, numbers) for an arm with its sleeve and hand."""
    skin = Surface(person.skin, 0.6 * person.skin + 0.4 * np.array([240, 186, 170]))
    cloth = Surface(person.shirt, person.shirt_print, person.print_cm, person.checked)
    girth, finger = person.girth, person.hand / 18.3 * person.girth**0.5
    shoulder, elbow, wrist = joints[:, SHOULDER], joints[:, ELBOW], joints[:, WRIST]
    if person.long_sleeves:
        cuff = elbow + 0.76 * (wrist - elbow)
        parts = [
            (shoulder, elbow, 5.3 * girth, 4.6 * girth, cloth),
            (elbow, cuff, 4.6 * girth, 3.5 * girth, cloth),
            (cuff, wrist, 2.7 * finger, 2.4 * finger, skin),
        ]
    else:
        hem = shoulder + 0.42 * (elbow - shoulder)
        parts = [
            (shoulder, hem, 5.3 * girth, 5.2 * girth, cloth),
            (hem, elbow, 4.2 * girth, 3.9 * girth, skin),
            (elbow, wrist, 4.0 * girth, 2.4 * finger, skin),
        ]
    across = joints[:, 5] - joints[:, 17]
    for knuckle, offset in ((5, 0.17), (9, 0.05), (13, -0.08), (17, -0.22)):
        parts += [(wrist + offset * across, joints[:, knuckle], 1.75 * finger, 1.28 * finger, skin)]
    parts += [(joints[:, 2], (joints[:, 5] + joints[:, 1] * 0.4) / 1.4, 1.0 * finger, 1.1 * finger, skin)]
    for digit, width in enumerate((1.15, 1.0, 1.02, 0.96, 0.86)):
        radii = finger * width * np.array((1.75, 1.1, 0.92, 0.76) if digit == 0 else (1.08, 0.95, 0.83, 0.72))
        for bone in range(3):
            first = 1 + 4 * digit + bone
            surface = skin._replace(crease=0.16 if bone else 0.07, nail=bone == 2)
            parts += [(joints[:, first], joints[:, first + 1], radii[bone], radii[bone + 1], surface)]
    return np.stack([capsule(view, (a, b), (ra, rb), back, on) for a, b, ra, rb, on in parts], axis=1)


def expose(capsules: np.ndarray, light: np.ndarray) -> Sprite:
    """The mean picture of (instants, capsules, numbers): several instants give motion blur."""
    centres, radii = capsules[..., [[0, 1], [4, 5]]], capsules[..., [[3], [7]]]
    x, y = ((centres - radii).min((0, 1, 2)) // 2 * 2 - 2).astype(int)
    width, height = (((centres + radii).max((0, 1, 2)) - (x, y)) // 2 * 2 + 4).astype(int)
    layers = np.zeros((4, height, width + LANES), F)
    _expose(capsules, light.astype(F), x, y, layers)
    return Sprite(x, y, layers)


@njit(inline="always")
def _step(x: F) -> F:
    return min(max(x, ZERO), ONE)


@njit(inline="always")
def _wave(x: F) -> F:
    """A cheap cosine of period 1."""
    ramp = abs(TWO * (x - np.floor(x)) - ONE)
    return ramp * ramp * (F(6) - F(4) * ramp) - ONE


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _expose(capsules: np.ndarray, light: np.ndarray, left: int, top: int, layers: np.ndarray) -> None:
    """Row by row, so that what one instant draws stays in the cache."""
    width = layers.shape[2]
    # Five arrays, not one: the compiler vectorises only what it can tell apart.
    depth = np.full(width, FAR, F)
    row = np.zeros(width, F), np.zeros(width, F), np.zeros(width, F), np.zeros(width, F), depth
    share = F(1 / len(capsules))
    for y in range(layers.shape[1]):
        for instant in capsules:
            first, last = width, 0
            for number in range(len(instant)):
                y0, y1 = instant[number, 1] - top, instant[number, 5] - top
                reach = max(instant[number, 3], instant[number, 7]) + ONE
                if not min(y0, y1) - reach < y < max(y0, y1) + reach:
                    continue
                x0, x1 = instant[number, 0] - left, instant[number, 4] - left
                rise = y1 - y0 if abs(y1 - y0) > 1e-3 else F(1e-3)
                xa = x0 + (x1 - x0) * _step(F(y - reach - y0) / rise)
                xb = x0 + (x1 - x0) * _step(F(y + reach - y0) / rise)
                start = max(int(min(xa, xb) - reach), 0)
                stop = min(int(max(xa, xb) + reach) + 1, width - LANES)
                count = (stop - start + LANES - 1) // LANES * LANES
                _draw(instant[number], light, F(number), F(start + left), F(y + top), row, start, count)
                first, last = min(first, start), max(last, start + count)
            for plane in range(4):
                total, drawn = layers[plane, y, first:last], row[plane][first:last]
                for x in range(len(drawn)):
                    total[x] += share * drawn[x]
                    drawn[x] = 0
            depth[first:last] = FAR


@njit(forceinline=True, fastmath=True, error_model="numpy")  # see tracking/kernels.py
def _draw(
    c: np.ndarray, light: np.ndarray, number: F, x: F, y: F, row: tuple, start: int, count: int
) -> None:
    """Lay one capsule over a run of pixels. `row` holds premultiplied Y, U and V, cover and depth."""
    x0, y0, z0, r0, x1, y1, z1, r1 = c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
    scale, back_x, back_y, back_z, length_cm, radius_cm = c[8], c[9], c[10], c[11], c[12], c[13]
    y_a, u_a, v_a, y_b, u_b, v_b = c[14], c[15], c[16], c[17], c[18], c[19]
    print_cm, checked, crease, nail = c[20], c[21], c[22], c[23]
    light_x, light_y, light_z = light[0], light[1], light[2]
    cloth, per_print = F(print_cm > 0), ONE / max(print_cm, ONE)
    dx, dy, dz = x1 - x0 + F(1e-3), y1 - y0, (z1 - z0) * scale
    per_flat, per_full = ONE / np.sqrt(dx * dx + dy * dy), ONE / np.sqrt(dx * dx + dy * dy + dz * dz)
    ax, ay, az = dx * per_full, dy * per_full, dz * per_full
    side_x, side_y, side_z = ay * back_z - az * back_y, az * back_x - ax * back_z, ax * back_y - ay * back_x
    per_scale, py = ONE / scale, y - y0
    luma, blue, red = row[0][start:], row[1][start:], row[2][start:]
    cover, depth = row[3][start:], row[4][start:]
    for i in range(np.uint64(count)):  # unsigned, so that indexing needs no test for a negative index
        px = x + F(np.int32(i)) - x0
        along, off = (px * dx + py * dy) * per_flat, (px * dy - py * dx) * per_flat
        t = _step(along * per_flat)
        radius = r0 + t * (r1 - r0)
        ex, ey = px - t * dx, py - t * dy
        alpha = _step((radius - np.sqrt(ex * ex + ey * ey)) * F(0.7) + HALF)
        # The visible surface belongs to a sphere nearer the camera than the closest one in the picture.
        t = _step((along - az * np.sqrt(max(radius * radius - off * off, ZERO))) * per_flat)
        per_radius = ONE / radius
        nx, ny = (px - t * dx) * per_radius, (py - t * dy) * per_radius
        nz = -np.sqrt(max(ONE - nx * nx - ny * ny, F(0.02)))
        z = z0 + t * (z1 - z0) + nz * radius * per_scale

        facing_back = nx * back_x + ny * back_y + nz * back_z
        u = t * length_cm + (nx * ax + ny * ay + nz * az) * radius_cm
        v = (nx * side_x + ny * side_y + nz * side_z + F(0.4) * facing_back) * radius_cm
        ripple = _wave(u * F(0.53) + F(0.4) * _wave(v * F(0.37) + number * F(0.31)))
        mottle = ripple * _wave(v * F(0.71) + u * F(0.23) + number * F(0.17))
        stripes = _step(HALF + TWO * _wave(u * per_print))
        printed = stripes + checked * HALF * (_step(HALF + TWO * _wave(v * per_print)) - stripes)
        on_nail = nail * _step((facing_back - F(0.65)) * F(8)) * _step((t - F(0.5)) * F(8))
        mix = cloth * printed + (ONE - cloth) * (_step(F(0.2) - F(1.5) * facing_back) + F(1.5) * on_nail)
        lit = max(nx * light_x + ny * light_y + nz * light_z, ZERO)
        shade = F(0.52) + F(0.36) * lit - F(0.16) * nz + F(0.025) * mottle
        shade *= ONE - crease * _step(ONE - abs(u - F(0.25)) * F(4))

        # Surfaces within a few millimetres in depth melt together, so that the palm has no seams.
        below, behind = cover[i], depth[i]
        front = _step((behind - z) * F(1.1) + HALF)
        keep, add = ONE - front * alpha, alpha * shade * (ONE - (ONE - front) * below)
        luma[i] = keep * luma[i] + add * (y_a + mix * (y_b - y_a))
        blue[i] = keep * blue[i] + add * (u_a + mix * (u_b - u_a))
        red[i] = keep * red[i] + add * (v_a + mix * (v_b - v_a))
        cover[i] = below + alpha - below * alpha
        nearest = min(behind, z)
        depth[i] = nearest + (behind - nearest) * (ONE - alpha) * max(F(below > 0), F(alpha == 0))
