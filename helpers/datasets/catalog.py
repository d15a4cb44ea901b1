"""The six data sets: their credits, URLs and checksums, and the functions that load them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from helpers.datasets import course, synthetic
from helpers.datasets.dataset import Dataset

GITHUB_URL = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class CatalogEntry:
    """One data set. Without a `url`, it is bundled or generated."""

    name: str
    source: str
    credit: str
    file_names: tuple[str, ...]  # searched for in the data directory, in this order
    read: Callable[[Path], Dataset]
    generate: Callable[[], Dataset] | None = None  # the stand-in; without a url, the data itself
    digest: str = ""  # `hash_dataset` of the reference data
    url: str = ""
    sha256: str = ""  # of the download
    bundled_directory: Path | None = None  # holds the data itself
    stand_in_directory: Path | None = None  # holds the bundled files that `generate` reads

    @property
    def download_name(self) -> str:
        return self.file_names[-1]


CATALOG = {
    "walking": CatalogEntry(
        name="Walking",
        source="UCI Human Activity Recognition Using Smartphones, the training split's stair walks",
        credit="Anguita, Ghio, Oneto, Parra and Reyes-Ortiz (2013), doi:10.24432/C54S4K; "
        "not for commercial use",
        file_names=("UCI HAR Dataset", "UCI HAR Dataset.zip"),
        read=course.read_walking,
        generate=synthetic.generate_walking,
        digest="e6a978c4d8bec68be342e95194bc4ff2",
        url="https://archive.ics.uci.edu/ml/machine-learning-databases/00240/UCI%20HAR%20Dataset.zip",
        sha256="2045e435c955214b38145fb5fa00776c72814f01b203fec405152dac7d5bfeb0",
    ),
    "mnist": CatalogEntry(
        name="MNIST",
        source="The MNIST handwritten digits, training and test images together",
        credit=course.MNIST_CREDIT,
        file_names=("mnist", "train-images-idx3-ubyte", "train-images-idx3-ubyte.gz"),
        read=course.read_mnist,
        bundled_directory=course.MNIST_DIRECTORY,
        digest="16a8b224d692dd04884e428a6e13b8ca",
    ),
    "usps": CatalogEntry(
        name="USPS",
        source="The USPS handwritten digits (USPS.mat)",
        credit="Hull (1994), CEDAR; no licence stated",
        file_names=("USPS.mat",),
        read=course.read_usps,
        generate=synthetic.generate_usps,
        stand_in_directory=course.MNIST_DIRECTORY,
        digest="61f268b3c77183050a759b8d4cc01317",
        url=f"{GITHUB_URL}/se2/cis602-01-a3/009320fc3ab432b50d1f578c5a714fc48dd2f7d3/USPS.mat",
        sha256="9f09eec7eba5872888b3e78373595cd7fd97d32e28b996be8c65eab068c874f2",
    ),
    "pie": CatalogEntry(
        name="PIE",
        source="The CMU PIE faces, Deng Cai's frontal subset (PIE_pose27.mat)",
        credit="Sim, Baker and Bsat (2003); no licence stated",
        file_names=("PIE.mat", "PIE_pose27.mat"),
        read=course.read_pie,
        generate=synthetic.generate_pie,
        digest="82af0c7393394964e37e6f2b287666ef",
        url=f"{GITHUB_URL}/hiroyuki-kasai/NMFLibrary/ed44132dfe1b5495df685006b42259f0bd16bea3"
        "/data/PIE_pose27.mat",
        sha256="035fdd73d5f4234d958b3c88f20bd8aae3871080246139896a23e61487134680",
    ),
    "points": CatalogEntry(
        name="2-D points",
        source="A seeded sample of three known Gaussians",
        credit=synthetic.GENERATED_CREDIT,
        file_names=("data.mat",),
        read=course.read_points,
        generate=synthetic.generate_points,
    ),
    "letters": CatalogEntry(
        name="Letters",
        source="The lab's images of the letters H, L and T (image_data.mat)",
        credit="Czech Technical University in Prague; no licence stated",
        file_names=("image_data.mat",),
        read=course.read_letters,
        generate=synthetic.generate_letters,
        digest="80d8539731b0da838634df1ef8e2367b",
        url=f"{GITHUB_URL}/LukasHromadnik/CVUT/35ef011e314b09ecc8d25c94a7f6652c4881f56a"
        "/FEL-RPZ/12%20K-means/image_data.mat",
        sha256="303ca94ad6cce90074a03e5208d7bdfd9d0ac0f00b376dd88dff4f462385d5ea",
    ),
}
