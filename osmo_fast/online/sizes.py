"""The height to expect at each place, for each class (AF section 4.3).

A camera that looks over flat ground sees heights as a straight line over the y of the foot.
"""

from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import clip, greater, lesser, relative_difference, signed, unsigned
from osmo_fast.rows import Record, Records

LEAST_OBJECTS, LEAST_SAMPLES = 5, 30  # before a fit is believed
REMEMBERED_SAMPLES = 5000.0
RIDGE = 0.01  # in squared heights: feet that vary by less say nothing of the slope
LEAST_SPREAD = 0.05  # of real objects' heights around the line
WILD = 30.0  # times the mean height, or that much smaller


@kernel
def fit_of(sizes: Records, label: float) -> Record:
    return sizes[unsigned(signed(clip(label, -1e15, 1e15)) & (len(sizes) - 1))]


@kernel
def _error(fit: Record, foot: float, height: float) -> float:
    return relative_difference(height, greater(fit.height + fit.slope * (foot - fit.foot), 0.0))


@kernel
def observe(fit: Record, track: Record) -> None:
    """Take in a settled track's box."""
    foot, height = track.box.y + 0.5 * track.box.height, track.box.height
    alike = height < WILD * fit.height < WILD * WILD * height and abs(foot - fit.foot) < WILD * WILD * height
    if fit.samples > 0.0 and not alike:
        fit.samples -= 1.0  # one wild box cannot spoil the fit, and a majority of them starts it afresh
        return
    fit.label = track.label
    fit.samples = lesser(fit.samples + 1.0, REMEMBERED_SAMPLES)
    share = 1.0 / fit.samples
    if fit.samples == 1.0:
        fit.foot, fit.height, fit.slope = foot, height, 0.0
    fit.residual_var += share * (_error(fit, foot, height) ** 2 - fit.residual_var)
    off_foot, off_height = foot - fit.foot, height - fit.height
    fit.foot += share * off_foot
    fit.height += share * off_height
    fit.foot_var = (1.0 - share) * (fit.foot_var + share * off_foot * off_foot)
    fit.cov = (1.0 - share) * (fit.cov + share * off_foot * off_height)
    fit.slope = fit.cov / (fit.foot_var + RIDGE * fit.height * fit.height)


@kernel
def oddness(fit: Record, y: float, height: float) -> float:
    """The squared deviations of a height from the one expected at that place. Far from all samples, less is odd."""
    if fit.objects < LEAST_OBJECTS or fit.samples < LEAST_SAMPLES:
        return 0.0
    foot = y + 0.5 * height
    leverage = (foot - fit.foot) ** 2 / (fit.foot_var + RIDGE * fit.height * fit.height)
    return float(
        _error(fit, foot, height) ** 2 / ((fit.residual_var + LEAST_SPREAD**2) * (1.0 + leverage / fit.objects))
    )
