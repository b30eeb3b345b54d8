"""The classic benchmark, from pinned sources. `data/README.md` gives their licences and citations."""

import shutil
import tempfile
from pathlib import Path

import pooch

from whywins.api.access import StoreLike, opened
from whywins.api.collecting import import_instances, read_instances
from whywins.api.problems import workload_of
from whywins.base.documents import digest
from whywins.base.errors import InputError, unknown
from whywins.base.files import FilePath, cache_folder
from whywins.results.receipts import Fetched

_ESICUP = "https://raw.githubusercontent.com/ESICUP/datasets/5fba5c4f676807df0ff3db22271450b15a0741b2/"
_U120 = "orlib/binpack1.txt"
_BOUNDS = "bounds/Bounds.zip"
_ELSEWHERE = {
    _U120: "https://people.brunel.ac.uk/~mastjjb/jeb/orlib/files/binpack1.txt",
    _BOUNDS: "https://raw.githubusercontent.com/rafaelmartinelli/BPPLib.jl/2b30a3982059c99772789e59b65f470f2336d15b/data/Bounds.zip",
}
_U120_DIGEST = "3c1e950012573fb6"  # copies of this file differ in white space, so its instances are hashed
# Each file's place in a mirror, and its SHA-256.
_CHECKSUMS = {
    _U120: None,
    "esicup/1d/falkenauer/binpack2.txt": "86fd8c3d3007047b2ed2e6d2d09924c04d286070968804643d20fd56f9123331",
    "esicup/1d/falkenauer/binpack3.txt": "24ef075e7f6f26f55dddba907d2d4fc117b04ac543e0a35d595b3635435e1e02",
    "esicup/1d/falkenauer/binpack4.txt": "a87d04d0157b829a21538ca2e52331c55f367440a9f9e131f2a97290e415ebc6",
    "esicup/1d/falkenauer/binpack5.txt": "33cb019a3f05d972abeffdc37ebc6ee31bf84c69b5b2a7a0443b41277a74f546",
    "esicup/1d/falkenauer/binpack6.txt": "b832c391bdd36221cc3e0285af474717ebd83481e7ee50a9bd88339fb8bbfd6b",
    "esicup/1d/falkenauer/binpack7.txt": "30eb806cab226c398f9a524cad04d19dc64494e5e8778cb22357cd463e112ab8",
    "esicup/1d/falkenauer/binpack8.txt": "841eb57d0417a70e9b60c617c590671ace73f39445a0424257a121c4876eadf6",
    "esicup/1d/hard28/hard28": "b8ba05c90379341de786fc18aa846d7d40e0700592d3ae5f6d0e25722784db27",
    "esicup/1d/scholl/bin1data.zip": "edadc00c0e6ebd658abd53ba89f754b364cb572af3d37ab907ead3d9c55e8d7c",
    "esicup/1d/scholl/bin2data.zip": "25a0ee39ffc823e12c8ca98cc1c265cf68125e1f0ba424fa5f5e853e33dcbdd3",
    "esicup/1d/scholl/bin3data.zip": "feb09f50d10ca8b62356ee2caf2524fa4908e1bf7e82a5a1a035ae42f5352af4",
    "esicup/1d/schwerin/SCH_WAE1.BPP": "5b28bd80d304b165e26cdf5a48742fb0105db09bf9bda2bc0225367a7710db8a",
    "esicup/1d/schwerin/SCH_WAE2.BPP": "f89980536c365e5c90302a0d0dae974bd0fb6bd42aaba97911b4d12e7efb1e19",
    "esicup/1d/waescher/WAE_GAU1.BPP": "8f64f8fc82dd748b4e579faaead6597cb10d34c4d5488caa4584a12321aa8c6b",
    _BOUNDS: "95b2b484aac6dad845a0095641100daa2fdec5aeb09bab7f7017f8384c6d0648",
}
_OTHER_GENERATORS = ("SCH_WAE1", "SCH_WAE2", "WAE_GAU1", "hard28")
_TIMEOUT_SECONDS = 15


def fetch(name: str = "classic", source: FilePath | None = None, store: StoreLike = None) -> Fetched:
    """Download, check, cache and import the 1,615 classic instances with their optima.

    Parameters
    ----------
    name
        The benchmark. `classic` makes the collections `classic`, `classic-1370` and `classic-245`.
    source
        A mirror's address, or a folder. By default, the pinned public sources.
    store
        As for `compare`.

    Returns
    -------
    A receipt with `instances` and `optima`.

    Examples
    --------
    >>> whywins.fetch("classic").instances
    1615
    """
    if name != "classic":
        raise unknown("benchmark", name, ["classic"])
    with tempfile.TemporaryDirectory() as scratch:
        folder = cache_folder("classic") or Path(scratch)
        files = {place: _retrieve(place, folder, source) for place in _CHECKSUMS}
        optima = files.pop(_BOUNDS)
        instances = read_instances(*files.values())
        with opened(store, create=True) as target, target.database.transaction():
            receipt = import_instances(instances, "classic", optima, target)
            stored = workload_of(target, "classic").instances
            of_the_paper = [instance for instance in stored if instance.family not in _OTHER_GENERATORS]
            the_rest = [instance for instance in stored if instance.family in _OTHER_GENERATORS]
            import_instances(of_the_paper, "classic-1370", store=target)
            import_instances(the_rest, "classic-245", store=target)
    return Fetched(**vars(receipt))


def _retrieve(place: str, folder: Path, source: FilePath | None) -> Path:
    """The file in the cache, fetched first unless it is there and whole."""
    origin = _origin(place, source)
    cached = folder / place
    if place == _U120 and not _holds_u120(cached):
        cached.unlink(missing_ok=True)
    differs = InputError(
        f"{origin} is not the pinned file: its checksum differs. Nothing was imported. Try another source."
    )
    pooch.get_logger().setLevel("WARNING")  # or it would print each address, and advice meant for developers
    try:
        pooch.retrieve(origin, _CHECKSUMS[place], cached.name, cached.parent, downloader=_download)
    except OSError as error:
        raise InputError(
            f"Cannot get {origin} ({type(error).__name__}). With no network, give a mirror or a folder with "
            "--from, import your own copies with `whywins import`, or make similar ones with `whywins generate`."
        ) from None
    except ValueError:
        raise differs from None
    if place == _U120 and not _holds_u120(cached):
        raise differs
    return cached


def _origin(place: str, source: FilePath | None) -> str:
    if source:
        return f"{str(source).rstrip('/')}/{place}"
    return _ELSEWHERE.get(place) or _ESICUP + place.removeprefix("esicup/")


def _download(origin: str, target: str, owner: pooch.Pooch | None) -> None:
    if origin.startswith(("http://", "https://")):
        pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(origin, target, owner)
    else:
        shutil.copyfile(origin, target)


def _holds_u120(file: Path) -> bool:
    try:
        instances = read_instances(file)
    except InputError:
        return False
    return digest([(instance.name, instance.key) for instance in instances]) == _U120_DIGEST
