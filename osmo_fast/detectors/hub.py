"""Object-detection models of the Hugging Face hub."""

from collections.abc import Collection
from importlib.util import find_spec
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike
lazy import torch
lazy from transformers import AutoImageProcessor, AutoModelForObjectDetection

from osmo_fast.config import Config
from osmo_fast.io.frames import as_frame
from osmo_fast.native.devices import torch_device
from osmo_fast.notices import first_line
from osmo_fast.rows import DETECTION_CLASS, DETECTION_SCORE, WH, XY, Floats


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
        self._device, self._least_score = torch_device(device), least_score
        try:
            self._model, loaded = AutoModelForObjectDetection.from_pretrained(
                model, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
            )
            self._processor = AutoImageProcessor.from_pretrained(model, trust_remote_code=False)
            if lacking := set(loaded["missing_keys"]) & set(dict(self._model.named_parameters())):
                raise ValueError(f"it has no weights for {min(lacking)}")
        except Exception as error:  # the hub's transports and the file formats have errors of their own
            raise ValueError(f"cannot load {str(model)!r} as an object-detection model: {first_line(error)}") from error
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
        """The processors' own decoding keeps 100 boxes, gives one box under several classes, and ignores padding."""
        picture = as_frame(frame)
        rgb = picture[..., [2, 1, 0] if picture.shape[2] > 1 else [0, 0, 0]]
        given = self._processor(np.ascontiguousarray(rgb), input_data_format="channels_last", return_tensors="pt")
        size = np.array(picture.shape[1::-1], float)
        if "pixel_mask" in given:  # boxes are shares of the padded input
            filled = given["pixel_mask"][0].numpy() > 0
            size /= filled[0].mean(), filled[:, 0].mean()
        with torch.inference_mode():
            raw = self._model(**given.to(self._device))
        logits, boxes = raw.logits[0].cpu().double(), raw.pred_boxes[0].cpu().double().numpy()
        has_no_object = logits.shape[1] > self._model.config.num_labels  # as DETR's last class
        scores, labels = (logits.softmax(1)[:, :-1] if has_no_object else logits.sigmoid()).max(1)
        centres, halves = size * boxes[:, XY], size * boxes[:, WH] / 2
        rows = np.column_stack([centres - halves, centres + halves, scores.numpy(), labels.numpy()])
        return np.asarray(
            rows[(rows[:, DETECTION_SCORE] >= self._least_score) & np.isin(rows[:, DETECTION_CLASS], self._kept)]
        )
