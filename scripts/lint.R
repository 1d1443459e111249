# lint.R FILE...: fails if lintr finds anything.
linters <- lintr::linters_with_defaults(line_length_linter = lintr::line_length_linter(100))
found <- lapply(commandArgs(trailingOnly = TRUE), lintr::lint, linters = linters)
for (lints in found) print(lints)
quit(status = as.integer(sum(lengths(found)) > 0))
