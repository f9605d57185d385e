"""OpenCV, for video and pictures. It is not installed with this package, since that would overwrite a user's own."""

try:
    import cv2
except ModuleNotFoundError:
    raise ImportError("video and pictures need OpenCV; run `pip install opencv-python-headless`") from None
except ImportError as error:
    raise ImportError(
        f"video and pictures need OpenCV, which does not load ({error}); with no display libraries, "
        "run `pip uninstall opencv-python` and then `pip install --force-reinstall opencv-python-headless`"
    ) from None

__all__ = ["cv2"]
