"""One look for every figure. The palette is safe for colour blindness; markers carry grey print."""

INK, GREY, PALE = "#1b1f24", "#8a9099", "#d9dde2"
PALETTE = ("#1f5c99", "#d55e00", "#009e73", "#7b3294", "#b8860b", "#56b4e9")
MARKERS = ("o", "s", "^", "D", "v", "P")
DASHES = ("-", "--", "-.", ":")
FULL_WIDTH, HALF_WIDTH = 6.3, 3.1
FALLBACK_FONTS = b"'STIXGeneral', 'STIX Two Text', 'Times New Roman', 'Liberation Serif', "

SETTINGS = {
    "font.family": ["STIXGeneral", "serif"],
    "font.size": 9.5,
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.3,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "asprinted",
}
