"""The 3D Conv-LSTM of Duque-Quiceno et al. 2024 (Table 5), with its attention layer."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pdscope.models.kernels import pooled_conv

FEATURES = 16
_USED_PIXELS = 30  # pooling drops an odd row and column, so the last two of 32 never reach the LSTM


class ConvLstm(nn.Module):
    """Classifies clips of any lengths, as (frames, 32, 32, 3). None is padded, so none affects another.

    With `accelerate=False`, only PyTorch's own layers run. The outputs agree to rounding.
    """

    def __init__(self, classes: int, *, accelerate: bool = True) -> None:
        super().__init__()
        self.accelerate = accelerate
        self.convolutions = nn.ModuleList(
            [ConvBlock(3, pool_frames=1), ConvBlock(32, pool_frames=2), ConvBlock(32, pool_frames=2)]
        )
        self.lstm = nn.LSTM(32, 8, num_layers=3, dropout=0.1, bidirectional=True, batch_first=True)
        self.attention = nn.Linear(FEATURES, 1, bias=False)
        self.prediction = nn.Linear(FEATURES, classes)
        # With PyTorch's default initialisation, activations vanish through three layers this narrow.
        for name, parameter in self.named_parameters():
            if "bias" in name:
                nn.init.zeros_(parameter)
            elif name.startswith(("lstm.weight_ih_l1", "lstm.weight_ih_l2", "prediction")):
                nn.init.normal_(parameter, std=0.6)

    def forward(self, clips: Sequence[Tensor], dtype: torch.dtype = torch.float32) -> Tensor:
        """Logits, as (clips, classes). `dtype` is the precision of the convolutions."""
        return self.prediction(self.embed(clips, dtype))

    def embed(self, clips: Sequence[Tensor], dtype: torch.dtype = torch.float32) -> Tensor:
        """The LSTM's outputs, pooled over time by attention, as (clips, 16)."""
        sequences = [self._cnn(clip, dtype) for clip in clips]
        by_length = defaultdict(list)
        for index, sequence in enumerate(sequences):
            by_length[len(sequence)].append(index)
        features: dict[int, Tensor] = {}
        for indices in by_length.values():
            states = self.lstm(torch.stack([sequences[index] for index in indices]))[0]
            features |= zip(indices, (self.attention(states).softmax(1) * states).sum(1), strict=True)
        return torch.stack([features[index] for index in range(len(clips))])

    def _cnn(self, clip: Tensor, dtype: torch.dtype) -> Tensor:
        """Layers 1 to 9, then the average over space: (frames / 4, 32)."""
        if self.accelerate:
            clip = clip[:, :_USED_PIXELS, :_USED_PIXELS]
        clip = clip.to(self.prediction.weight.device)
        for block in self.convolutions:
            clip = block(clip, dtype, self.accelerate)
        return clip.mean((1, 2))


class ConvBlock(nn.Conv3d):
    """Conv3d, MaxPool3d and ReLU of one clip, as (frames, rows, columns, channels)."""

    def __init__(self, in_channels: int, pool_frames: int) -> None:
        super().__init__(in_channels, 32, kernel_size=(5, 3, 3), padding=(2, 0, 0))
        self.pool_frames = pool_frames

    def forward(self, clip: Tensor, dtype: torch.dtype = torch.float32, accelerate: bool = True) -> Tensor:
        if accelerate and pooled_conv.supports(self):
            return pooled_conv.ConvPoolRelu.apply(clip, self.weight, self.bias, self.pool_frames, dtype)
        with torch.autocast(clip.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            convolved = super().forward(clip[None].movedim(-1, 1))
        pooled = nn.functional.max_pool3d(convolved, kernel_size=(self.pool_frames, 2, 2))
        return pooled[0].movedim(0, -1).relu().float()


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware supports it, and float32 where it would be emulated."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32
