people <- data.frame(
  wage = c(1.5, NA, 3), kids = c(1L, NA, 0L), union = c(TRUE, NA, FALSE),
  town = c("Zürich", NA, "Bern"), grade = factor(c("2", "1", NA)),
  born = as.Date(c("1950-03-31", NA, "2001-01-02")),
  seen = as.POSIXct(c("2020-01-01 00:30", NA, "2020-07-01 12:00"), tz = "Europe/Berlin")
)
attr(people$wage, "label") <- "Hourly wage"
people$health <- structure(
  c(1, 2, 1), labels = c(Poor = 1, Good = 2), label = "Health",
  class = c("haven_labelled", "vctrs_vctr", "double")
)
class(people) <- c("tbl_df", "tbl", "data.frame")
saveRDS(people, "people.rds")
