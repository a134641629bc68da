"""Words in a file that stand for no value, and the cases in which they are words after all."""

import string
from typing import Literal

import pandas as pd

# These are missing wherever they stand.
NEVER_WORDS = ["", "#N/A", "<NA>", "\\N"]
# These are missing among numbers, dates and truth values.
MISSING_WORDS = [
    *NEVER_WORDS,
    *(".", "NA", "na", "N/A", "n/a", "n.a.", "NaN", "nan", "NAN", "NULL", "null", "None"),
    *(f".{letter}" for letter in string.ascii_lowercase),
]
# What a spreadsheet shows for a formula that failed.
ERRORS = r"#(?:DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!|GETTING_DATA)|Err:[0-9]{3}"
# ISO 3166-1, and the codes that Eurostat and the World Bank add to it.
_COUNTRIES = """
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS
    BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE
    EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM
    HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC
    LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA
    NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW
    SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO
    TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW EL EU UK XK
"""
COUNTRIES = _COUNTRIES.split()


def meaning_of_na(others: pd.Series) -> Literal["missing", "word", "either"]:
    """Judge an NA by the other distinct words of its column, where no quotes settle it.

    Among countries' codes it is Namibia. Among other abbreviations, such as EU or APAC, it may be
    North America. Anywhere else it is R's missing value.
    """
    if others.str.fullmatch("[A-Z]{2}").mean() > 0.5 and others.isin(COUNTRIES).mean() >= 0.75:
        return "word"
    is_abbreviated = others.str.fullmatch("[A-Z]{2,5}").mean() > 0.5
    return "either" if is_abbreviated and (others.str.len() != 3).any() else "missing"
