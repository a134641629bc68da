"""The PDF, set from the HTML by WeasyPrint."""

import contextlib
import importlib.util
import io
import os
import sys
from pathlib import Path

from asprinted.errors import UserError

INSTALL_PANGO = {
    "darwin": "brew install pango",
    "win32": "conda install -c conda-forge pango",
    "linux": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
}
FACES = {"": "", "Bol": "font-weight: bold", "Italic": "font-style: italic"}


def to_pdf(html: str) -> bytes:
    """Set the report's HTML as a PDF. Nothing is fetched: only `data:` addresses are opened."""
    os.environ.setdefault("SOURCE_DATE_EPOCH", "0")  # Or embedded fonts carry the time.
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        cause = "the HTML is built, but the PDF needs the Pango library. Install it with"
        raise UserError(cause, INSTALL_PANGO.get(sys.platform, INSTALL_PANGO["linux"])) from None
    from weasyprint.text.fonts import FontConfiguration

    # Only our own list of fonts may open a file; nothing in the report can.
    of_fonts, of_report = (weasyprint.URLFetcher(allowed_protocols={p}) for p in ("file", "data"))
    fonts = FontConfiguration()
    faces = weasyprint.CSS(string=_font_faces(), font_config=fonts, url_fetcher=of_fonts)
    document = weasyprint.HTML(string=html, url_fetcher=of_report)
    content: bytes = document.write_pdf(stylesheets=[faces], font_config=fonts)
    return content


def _font_faces() -> str:
    """The STIX fonts that come with matplotlib, so that every machine sets the same pages."""
    package = importlib.util.find_spec("matplotlib")
    folder = Path(str(package and package.origin)).parent / "mpl-data/fonts/ttf"
    return "".join(
        f"@font-face {{ font-family: STIXGeneral; "
        f"src: url({(folder / f'STIXGeneral{face}.ttf').as_uri()}); {look} }}"
        for face, look in FACES.items()
    )
