"""Sound in the format that a device's player asks for, encoded as it comes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import av
from aioesphomeapi import MediaPlayerFormatPurpose, MediaPlayerSupportedFormat

from voiceagent.core.audio import Samples

# The codec, media type and options of each container. FLAC's fastest level also has the shortest frames.
_CONTAINERS: dict[str, tuple[str, str, dict[str, str]]] = {
    "flac": ("flac", "audio/flac", {"compression_level": "0"}),
    "wav": ("pcm_s16le", "audio/wav", {}),
    "mp3": ("libmp3lame", "audio/mpeg", {}),
}
_RATES = (8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)


@dataclass(frozen=True)
class Format:
    container: str = "flac"
    rate: int = 48_000
    channels: int = 1

    @property
    def media_type(self) -> str:
        return _CONTAINERS[self.container][1]


def format_for(purpose: MediaPlayerFormatPurpose, supported: Sequence[MediaPlayerSupportedFormat]) -> Format:
    """A rate or a number of channels of 0 leaves the choice to us."""
    for one in sorted(supported, key=lambda one: one.purpose != purpose):
        if one.format in _CONTAINERS and one.sample_rate in (0, *_RATES) and one.num_channels <= 2:
            return Format(one.format, one.sample_rate or Format.rate, one.num_channels or 1)
    return Format()


class _Sink(bytearray):
    """With no `seek`, so that FFmpeg writes a stream of unknown length."""

    def write(self, data: bytes) -> None:
        self.extend(data)


class Encoder:
    def __init__(self, form: Format) -> None:
        codec, _, options = _CONTAINERS[form.container]
        self._rate = form.rate
        self._sink: Any = _Sink()
        self._file = av.open(self._sink, "w", form.container, container_options={"flush_packets": "1"})
        layout = "mono" if form.channels == 1 else "stereo"
        sample = "s16p" if form.container == "mp3" else "s16"
        self._stream: Any = self._file.add_stream(codec, form.rate, options, layout=layout, format=sample)

    def encode(self, samples: Samples) -> bytes:
        """From mono samples at the format's rate."""
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = self._rate
        self._file.mux(self._stream.encode(frame))
        return self._written()

    def finish(self) -> bytes:
        self._file.mux(self._stream.encode(None))
        self._file.close()
        return self._written()

    def _written(self) -> bytes:
        data = bytes(self._sink)
        self._sink.clear()
        return data
