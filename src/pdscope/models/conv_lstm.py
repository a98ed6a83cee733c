"""The 3D Conv-LSTM of Duque-Quiceno et al. 2024 (Table 5), with its attention layer."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pdscope.models.pooled_conv import CHANNELS, PooledConv

FEATURES = 16
_SEEN = 30  # pooling drops the odd row and column, so the last two of 32 never reach the LSTM


class ConvLstm(nn.Module):
    """Takes clips of any lengths, as (frames, 32, 32, 3). None is padded, so none affects another."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            [PooledConv(3, 1), PooledConv(CHANNELS, 2), PooledConv(CHANNELS, 2)]
        )
        self.lstm = nn.LSTM(CHANNELS, FEATURES // 2, 3, batch_first=True, dropout=0.1, bidirectional=True)
        self.attention = nn.Linear(FEATURES, 1, bias=False)
        self.prediction = nn.Linear(FEATURES, classes)
        # With PyTorch's own first weights, a signal fades through three layers this narrow.
        for name, values in self.named_parameters():
            if "bias" in name:
                nn.init.zeros_(values)
            elif name.startswith(("lstm.weight_ih_l1", "lstm.weight_ih_l2", "prediction")):
                nn.init.normal_(values, std=0.6)

    def forward(self, clips: Sequence[Tensor], dtype: torch.dtype = torch.float32) -> Tensor:
        """Logits, as (clips, classes). `dtype` is the precision of the convolutions."""
        return self.prediction(self.embed(clips, dtype))

    def embed(self, clips: Sequence[Tensor], dtype: torch.dtype = torch.float32) -> Tensor:
        """The LSTM's features, pooled over time by attention, as (clips, 16)."""
        steps = [self._steps(clip, dtype) for clip in clips]
        alike = defaultdict(list)
        for number, each in enumerate(steps):
            alike[len(each)].append(number)
        features: dict[int, Tensor] = {}
        for numbers in alike.values():
            states = self.lstm(torch.stack([steps[number] for number in numbers]))[0]
            features |= zip(numbers, (self.attention(states).softmax(1) * states).sum(1), strict=True)
        return torch.stack([features[number] for number in range(len(clips))])

    def _steps(self, clip: Tensor, dtype: torch.dtype) -> Tensor:
        clip = clip[:, :_SEEN, :_SEEN].to(self.prediction.weight.device)
        for convolution in self.convolutions:
            clip = convolution(clip, dtype)
        return clip.mean((1, 2))


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it, and float32 where it would be emulated."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
