"""Column headings that several analyses share."""

ESTIMATES = {
    "estimate": "Estimate",
    "std_error": "SE",
    "conf_low": "Lower",
    "conf_high": "Upper",
    "p_value": "p",
}
TEST = {"statistic": "Statistic", "df": "df", "p_value": "p"}
