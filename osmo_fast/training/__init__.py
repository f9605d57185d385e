"""Training the appearance network, and fitting its heads to a camera."""

import osmo_fast.appearance.network  # noqa: F401  It says what to install, if anything is missing.
