"""The answer to `history`."""

from dataclasses import dataclass, field

from tfindex.asking.query.answers import Location, Readable


@dataclass
class Event:
    release: str
    # added, removed, deprecated or undeprecated; parameter_added, parameter_removed, default_changed or reordered;
    # parameter_unlisted if it left the signature but is still taken as a keyword; parameter_in_kwargs if it is left
    # to a `**kwargs` that may take it.
    change: str
    parameter: str | None = None
    old: str | None = None  # The default, or the order of the parameters.
    new: str | None = None
    keras: str | None = None  # For tf.keras from 2.16 on: the release of Keras that brought it.


@dataclass
class Timeline:
    """One name in one package."""

    package: str  # tensorflow, keras or tf_keras.
    name: str
    kind: str
    releases: list[str]  # That have it, or that take the argument that was asked about.
    all_releases: list[str]
    events: list[Event]
    parameters: list[str]  # In the last release that has it.
    other_names: dict[str, list[str]]  # Of the same definition, with their releases, where it lacks one of those.


@dataclass
class ReleaseFacts:
    package: str
    release: str
    version: str
    tensorflow: list[str]  # The releases that a Keras fits; for TensorFlow, itself.
    keras: list[str]  # The releases of the keras package that go with it.
    cuda: str | None
    cudnn: str | None
    pythons: dict[str, list[str]]  # By platform: those that have a wheel.
    platform: str  # This one.
    python: str  # That the lines below use.
    requirements: list[str]
    install: dict[str, list[str]]  # The lines for `pip` and for `conda`.
    companions: dict[str, str]  # The release of each add-on that fits.
    companion_lines: dict[str, str]  # The line that installs each one here, or why there is none.
    earlier_patches: dict[str, str]  # The Pythons that only an earlier patch release has a wheel for, on Linux.
    numpy: str  # The versions that work.
    gpu_install: list[str]  # The lines that take the place of the last one of `install`, for an NVIDIA card.
    gpu_note: str | None


@dataclass
class ReleaseNote:
    """An item of RELEASE.md that mentions a name."""

    version: str
    text: str
    location: Location


@dataclass
class History(Readable):
    query: str
    found: bool = False
    package: str | None = None
    releases: list[str] = field(default_factory=list)  # Those of the first timeline, oldest first.
    argument: str | None = None
    timelines: list[Timeline] = field(default_factory=list)  # A name of Keras has a second, in the other package.
    successor: str | None = None
    advice: str | None = None
    release: ReleaseFacts | None = None  # If a release was asked for.
    python: str | None = None  # If a Python was asked for. `releases` then has those with a wheel for it.
    platforms: dict[str, list[str]] = field(default_factory=dict)  # The same, by platform.
    release_notes: list[ReleaseNote] = field(default_factory=list)  # Newest first.
    alternatives: list[str] = field(default_factory=list)  # Other names that end alike.
    suggestions: list[str] = field(default_factory=list)  # Guesses, if nothing was found.
