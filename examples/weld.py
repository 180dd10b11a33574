"""Draws weld.png: a single-V butt weld in a 10 mm plate, at 10 pixels a millimetre."""

from pathlib import Path

import numpy as np
from PIL import Image

AIR, PLATE, WELD = 255, 190, 120

# The centres of the pixels, in mm. The weld is at x = 0, and the plate's top at z = 0.
x, z = np.meshgrid(np.arange(-30, 9, 0.1) + 0.05, np.arange(-1.5, 11, 0.1) + 0.05)

in_plate = (z > 0) & (z < 10)
# A gap of 1.6 mm and a land of 1.5 mm, under faces that are bevelled by 37.5 degrees.
groove = in_plate & (abs(x) < 0.8 + np.tan(np.radians(37.5)) * np.maximum(8.5 - z, 0))
cap = (z < 0) & (-z < 1.2 * (1 - (x / 7.8) ** 2))
root = (z > 10) & (z - 10 < 0.6 * (1 - (x / 1.5) ** 2))
pore = np.hypot(x - 1.5, z - 4) < 0.6

labels = np.select([pore, groove | cap | root, in_plate], [AIR, WELD, PLATE], AIR)
Image.fromarray(labels.astype(np.uint8)).save(Path(__file__).with_suffix(".png"), optimize=True)
