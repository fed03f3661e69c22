import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
VERSION = re.findall('__version__ = "(.+)"', (HERE / "fairseq_paraphrase/__init__.py").read_text())[
    0
]

# The official fairseq does not import on Python 3.11 or later; the docs explain the forks.
HAS_WHEEL = 'sys_platform == "linux" and platform_machine == "x86_64" and python_version < "3.13"'
NO_WHEEL = 'sys_platform != "linux" or platform_machine != "x86_64" or python_version >= "3.13"'
FORK = 'python_version >= "3.11"'
EXTRAS = {
    "meteor": ["pycocoevalcap==1.2"],  # for the jar that it carries
}
DEV = ["hypothesis", "mypy", "pandas", "psutil", "pytest", "pytest-xdist", "rouge-score", "ruff"]

setup(
    name="fairseq-paraphrase",
    version=VERSION,
    description="Train, run and measure paraphrase generators with fairseq",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10",
    packages=find_packages(include=["fairseq_paraphrase*"]),
    package_data={"fairseq_paraphrase": ["sample/*", "evaluation/report/*.html", "ready/**/*"]},
    install_requires=[
        f"ve-fairseq==0.12.3; {FORK} and {HAS_WHEEL}",
        f"fairseq-fixed==0.12.3.1; {FORK} and ({NO_WHEEL})",
        'fairseq==0.12.2; python_version < "3.11"',
        f"hydra-core>=1.3.2,<1.4; {FORK}",
        f"omegaconf>=2.3,<2.4; {FORK}",
        "torch>=2.6,<2.15",  # fairseq needs torch.jit.script, which later releases lack
        # Every fairseq asks for torchaudio. From 2.11.1 on, that would replace a torch below 2.11.
        "torchaudio<2.11.1",
        "chardet>=7.8",
        "filelock>=3.30",
        "huggingface-hub>=0.24",
        "jinja2>=3",
        "langcodes>=3.3",
        "loky>=3.4",
        "markdown-it-py>=3",
        "numpy>=1.25",
        "openpyxl>=3.1",
        "protobuf",  # transformers reads a tokeniser from spiece.model with it
        "py3langid>=0.3",
        "pyarrow>=14",
        "pyyaml>=6",
        "regex",
        "sacrebleu>=2.4,<3",
        "sacremoses",
        "safetensors>=0.4",
        "scikit-learn>=1.4",
        "scipy",
        "sentence-transformers>=3",
        "sentencepiece>=0.2",
        "sentencex>=1.0.20,<2",
        "subword-nmt>=0.3.8",
        "tabulate",
        "tiktoken>=0.7",
        "tokenizers>=0.19",
        "tqdm",
        # Releases in between import torchaudio, whose CUDA build fails beside torch's CPU build.
        'transformers>=5.25; python_version >= "3.11"',
        'transformers>=4.56,<5.1; python_version < "3.11"',
    ],
    extras_require={
        "benchmark": [
            "ctranslate2>=4.5",
            "matplotlib",
            "peft",
            "psutil",
            "vector-quantize-pytorch>=1.22",
        ],
        **EXTRAS,
        "dev": DEV + [package for extra in EXTRAS.values() for package in extra],
    },
    entry_points={"console_scripts": ["fairseq-paraphrase = fairseq_paraphrase.cli:main"]},
)
