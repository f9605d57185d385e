"""Object-detection models of the Hugging Face hub."""

from collections.abc import Collection
from importlib.util import find_spec
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from osmo_fast.arrays import Floats
from osmo_fast.config import Config
from osmo_fast.devices import torch_device
from osmo_fast.frames import as_frame


class HubDetector:
    """Call it with a BGR or grey frame, for (N, 6) x1, y1, x2, y2, score, class. It needs the `detector` extra.

    Args:
        model: A name on the hub, such as "facebook/detr-resnet-50", or a folder. No code of the model's own is run.
        classes: The names or numbers of the classes to keep. None is all.
        device: "cpu", "cuda", "cuda:N", or "auto" for CUDA if there is any.
        least_score: Boxes that score less are left out.

    Attributes:
        names: The name of each class, by its number.
    """

    def __init__(
        self,
        model: str | PathLike[str],
        classes: Collection[str | int] | None = None,
        device: str = "auto",
        least_score: float = Config.keep_score,
    ) -> None:
        if missing := [name for name in ("torch", "transformers", "PIL") if find_spec(name) is None]:
            raise ImportError(f"a model needs {', '.join(missing)}; install osmo_fast with its `detector` extra")
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        self._device, self._least_score = torch_device(device), least_score
        try:
            self._model = AutoModelForObjectDetection.from_pretrained(model, trust_remote_code=False)
            self._processor = AutoImageProcessor.from_pretrained(model, trust_remote_code=False)
        except (OSError, ValueError, ImportError) as error:
            cause = next(line for line in [*str(error).splitlines(), repr(error)] if line.strip())
            raise ValueError(f"cannot load {str(model)!r} as an object-detection model: {cause}") from error
        self._model.to(self._device).eval()
        self.names: dict[int, str] = dict(self._model.config.id2label)
        wanted = [classes] if isinstance(classes, str) else classes
        self._kept = list(self.names) if wanted is None else [k for name in wanted for k in self._numbers(name)]

    def _numbers(self, name: str | int) -> list[int]:
        found = [k for k, known in self.names.items() if str(name).strip().lower() in (str(k), known.lower())]
        if not found:
            raise ValueError(f"the model has no class {name!r}; it has {', '.join(dict.fromkeys(self.names.values()))}")
        return found

    def __call__(self, frame: ArrayLike) -> Floats:
        import torch

        picture = as_frame(frame)
        rgb = picture[..., [2, 1, 0] if picture.shape[2] > 1 else [0, 0, 0]]
        given = self._processor(np.ascontiguousarray(rgb), input_data_format="channels_last", return_tensors="pt")
        with torch.inference_mode():
            raw = self._model(**given.to(self._device, self._model.dtype))
        (found,) = self._processor.post_process_object_detection(raw, self._least_score, [picture.shape[:2]])
        rows = np.column_stack([found[name].cpu().double().numpy() for name in ("boxes", "scores", "labels")])
        return np.asarray(rows[np.isin(rows[:, 5], self._kept)])
