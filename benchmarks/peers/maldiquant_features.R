# The DRIAMS features of every file in a folder, by MALDIquant, as rows of 32-bit floats.
# Usage: Rscript maldiquant_features.R FOLDER OUT PROCESSES
suppressPackageStartupMessages(library(MALDIquantForeign))

arguments <- commandArgs(trailingOnly = TRUE)
edges <- seq(2000, 20000, by = 3)

binned <- function(path) {
  spectrum <- importTxt(path, centroided = FALSE, verbose = FALSE)[[1]] |>
    transformIntensity(method = "sqrt") |>
    smoothIntensity(method = "SavitzkyGolay", halfWindowSize = 10) |>
    removeBaseline(method = "SNIP", iterations = 20) |>
    removeBaseline(method = "SNIP", iterations = 100) |>
    calibrateIntensity(method = "TIC")
  points_below <- findInterval(edges, mass(spectrum), left.open = TRUE)
  diff(c(0, cumsum(intensity(spectrum)))[points_below + 1])
}

seconds <- system.time({
  paths <- list.files(arguments[1], full.names = TRUE)
  rows <- parallel::mclapply(paths, binned, mc.cores = as.integer(arguments[3]))
  writeBin(unlist(rows), arguments[2], size = 4)
})[["elapsed"]]
cat(sprintf('{"seconds": %f, "version": "%s"}\n', seconds, packageVersion("MALDIquant")))
