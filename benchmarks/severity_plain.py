"""Tables 5 and 6 of Duque-Quiceno et al. in plain PyTorch: an independent peer for speed and outputs."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from pdscope.models.augment import Augmentation
from pdscope.models.conv_lstm import ConvLstm


class PlainConvLstm(nn.Module):
    def __init__(self, like: ConvLstm) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for channels, frames in ((3, 1), (32, 2), (32, 2)):
            convolution = nn.Conv3d(channels, 32, (5, 3, 3), padding=(2, 0, 0))
            layers += [convolution, nn.MaxPool3d((frames, 2, 2)), nn.ReLU()]
        self.cnn = nn.Sequential(*layers)
        self.lstm = nn.LSTM(32, 8, num_layers=3, dropout=0.1, bidirectional=True, batch_first=True)
        self.attention = nn.Linear(16, 1, bias=False)
        self.prediction = nn.Linear(16, 4)
        with torch.no_grad():
            for own, other in zip(self.parameters(), like.parameters(), strict=True):
                own.copy_(other)

    def forward(self, clips: Tensor) -> Tensor:
        """Clips are (clips, 3, frames, 32, 32)."""
        states = self.lstm(self.cnn(clips).mean((3, 4)).transpose(1, 2))[0]
        return self.prediction((self.attention(states).softmax(1) * states).sum(1))


def plain_augment(clip: Tensor, draw: Augmentation) -> Tensor:
    """From bytes as (frames, 32, 32, 3) to floats as (3, frames, 32, 32)."""
    video = (clip.permute(0, 3, 1, 2) / 255 * draw.brightness).clamp(0, 1)
    video = torch.lerp(_grey(video).mean(), video, draw.contrast).clamp(0, 1)
    video = torch.lerp(_grey(video), video, draw.saturation).clamp(0, 1)
    video = _turn_hue(video, draw.hue)
    if draw.flip:
        video = video.flip(3)
    cos, sin = math.cos(math.radians(draw.degrees)), math.sin(math.radians(draw.degrees))
    across, down = (2 * fraction for fraction in draw.shift)
    zoom = draw.scale
    forwards = torch.tensor([[zoom * cos, -zoom * sin, across], [zoom * sin, zoom * cos, down], [0, 0, 1]])
    grid = functional.affine_grid(forwards.inverse()[None, :2], [1, 3, 32, 32], align_corners=False)
    warped = functional.grid_sample(video, grid.expand(len(video), -1, -1, -1), align_corners=False)
    return warped.transpose(0, 1)


def _grey(video: Tensor) -> Tensor:
    return 0.299 * video[:, :1] + 0.587 * video[:, 1:2] + 0.114 * video[:, 2:]


def _turn_hue(video: Tensor, turns: float) -> Tensor:
    red, green, blue = video.unbind(1)
    value = video.amax(1)
    chroma = value - video.amin(1)
    safe = chroma.clamp(min=1e-9)
    others = torch.where(value == green, (blue - red) / safe + 2, (red - green) / safe + 4)
    hue = torch.where(value == red, (green - blue) / safe, others) + 6 * turns
    sector = (hue[:, None] + torch.tensor([5, 3, 1])[:, None, None]) % 6
    return value[:, None] - chroma[:, None] * torch.minimum(sector, 4 - sector).clamp(0, 1)
